"""Two runs are judged only if each ran its own code, on the same data, from the same files."""

import json
import os
import shutil
import sys

from harness import must, new_folder
from repositories import EXACT, ONCE, WORK, LoopCase, looping, rows_with, total, work

LIBRARY = "void work(void) {{ " + work("{}") + " }}\n"
DRIVER = "void work(void);\nint main(void) { work(); return 0; }\n"
CACHING = """#include <stdio.h>
int main(int count, char **words)
{{
    if (fopen(words[1], "r"))
        return 0;
    WORK
    return fputs("done", fopen(words[1], "w")) < 0;
}}
""".replace("WORK", work("{}"))


def with_start(code):
    return looping(1000).replace("    long bytes", f"    {code}\n    long bytes")


class OwnCode(LoopCase):
    def install(self, name, *flags, source="p.c"):
        path = new_folder() / name
        must("cc", "-O1", *flags, source, "-o", path, cwd=self.folder)
        return path

    def test_an_installed_program(self):
        self.commit({"p.c": looping(1000)})
        installed, renamed = self.install("p", "-s"), self.install("other", "-s")
        self.environment["PATH"] = f"{installed.parent}:{os.environ['PATH']}"
        self.put({"README.md": "Only the docs.\n"})
        self.compare(0, "p")
        self.put({"p.c": looping(2000)})
        self.assert_refused(self.compare(2, "p"), installed, "did you mean ./p?")
        self.assert_refused(self.compare(2, "sh", "-c", "env p || :"), installed)
        self.assert_refused(self.compare(2, renamed), renamed, "nothing that was built")
        self.assert_refused(self.compare(2, "p", build="true"), "p.c", "--build")
        self.compare(1, "./p")

    def test_an_installed_library(self):
        self.commit({"p.c": DRIVER, "w.c": LIBRARY.format(1000000)})
        installed = self.install("libw.so", "-shared", "-s", source="w.c")
        self.put({"w.c": LIBRARY.format(2000000)})
        build = "cc -g -O1 -shared w.c -o libw.so && cc p.c -L. -lw -Wl,-rpath,'$ORIGIN' -o p"
        self.assert_added_rounds(self.compare(1, "./p", build=build), 1000000)
        self.environment["LD_LIBRARY_PATH"] = str(installed.parent)
        self.assert_refused(self.compare(2, "./p", build=build), installed, "LD_LIBRARY_PATH")

    def test_an_installed_header(self):
        self.commit({"p.c": "#include <n.h>\n" + looping("N"), "include/n.h": "#define N 1000\n"})
        installed = shutil.copytree(self.folder / "include", new_folder() / "include")
        self.put({"include/n.h": "#define N 2000\n"})
        report = self.compare(2, "./p", build=f"{self.build} -I{installed} -Iinclude")
        self.assert_refused(report, installed / "n.h", "-I")

    def test_a_system_tool_that_the_project_also_builds_is_no_stand_in(self):
        self.commit({"p.c": looping(1000)})
        self.put({"p.c": looping(1000) + "/* A remark. */\n"})
        self.compare(0, "sh", "-c", "./p | sort", build=f"{self.build} && cp p sort")

    def test_an_installed_package(self):
        files = self.put({"src/mine/__init__.py": "sum(range(1000))\n", "run.py": "import mine\n"})
        self.commit(files)
        installed = shutil.copytree(self.folder / "src", new_folder() / "site-packages")
        self.environment["PYTHONPATH"] = str(installed)
        self.put({"src/mine/__init__.py": "sum(list(range(1000000)))\n"})
        command = [sys.executable, "-S", "run.py"]
        self.assert_refused(self.compare(2, *command, build="true"), installed, "PYTHONPATH")
        self.environment["PYTHONPATH"] = str(self.folder / "src")
        self.assertIn("code under test", self.compare(1, *command, build="true")["notes"])

    def test_objects_that_the_sides_could_share(self):
        rules = (
            "p: $(O)/p.o\n\tcc $< -o p\n$(O)/p.o: p.c n.h\n\tmkdir -p $(O)\n\tcc -O1 -c $< -o $@\n"
        )
        self.commit({"p.c": '#include "n.h"\n' + looping("N"), "n.h": "#define N 1000\n"})
        self.commit({"Makefile": rules})
        self.put({"n.h": "#define N 2000\n"})
        self.assert_added_rounds(self.compare(1, "./p", build="make O=../obj"), 1000000)
        self.assertFalse((self.folder.parent / "obj").exists())
        outside = new_folder()
        for _ in range(2):
            report = self.compare(2, "./p", build=f"make O={outside}")
            self.assert_refused(report, outside / "p.o", "n.h")
        report = self.compare(2, outside / "p", build=f"cc p.c -o {outside}/p")
        self.assert_refused(report, "both sides share it")

    def test_an_ignored_product(self):
        self.commit({"p.c": looping(1000), ".gitignore": "p\nmade.sh\n", "made.in": "true\n"})
        must("cc", "-s", "p.c", "-o", "p", cwd=self.folder)
        self.put({"made.sh": "true\n", "NOTES": "Only the docs.\n"})
        self.compare(0, "./p", build="true")
        self.put({"made.in": "sleep 1\n"})
        self.assert_refused(self.compare(2, "sh", "made.sh", build="true"), "made.sh", "made.in")
        self.put({"p.c": looping(2000)})
        self.assert_refused(self.compare(2, "./p", build="true"), "git ignores", "p.c")

    def test_a_path_that_the_makefile_spells_out(self):
        rules = f"p:\n\tcc -O1 $(SOURCES)/p.c -o $(OUT)p\nSOURCES = {self.folder}\n"
        self.commit({"p.c": looping(1000), "Makefile": rules})
        self.put({"p.c": looping(2000)})
        self.assert_refused(self.compare(2, "./p", build="make"), "working tree's own")
        report = self.compare(2, "./p", build="make 'OUT=$(SOURCES)/'")
        self.assert_refused(report, f"could change {self.folder}/p", "relative path")
        self.assertFalse((self.folder / "p").exists())

    def test_a_command_that_compiles(self):
        self.commit({"p.c": looping(1000)})
        self.put({"p.c": looping(1000000)})
        self.compare(1, "sh", "-c", f"{self.build} && ./p", build="true")

    def test_bench_with_an_installed_or_an_unbuilt_program(self):
        self.commit({"p.c": looping(1000), ".gitignore": "p\n"})
        installed = self.install("p")
        os.utime(installed, (1, 1))
        self.environment["PATH"] = f"{installed.parent}:{os.environ['PATH']}"
        old, new = new_folder(), new_folder()
        once = ONCE
        result = self.reckon("bench", *once, "--build", self.build, "-o", old, "--", "p")
        self.assert_fails(result, 2, installed, "./p")
        self.reckon("bench", *once, "-o", old, "--", "./p")
        self.put({"p.c": looping(2000)})
        self.reckon("bench", *once, "-o", new, "--", "./p")
        self.assert_refused(self.verdict(2, "gate", old, new), "older than", "p.c")


class Data(LoopCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": looping(1000), "data/a": "x" * 1000, "data/b": "x" * 1000})

    def test_changed_data_however_it_is_named(self):
        self.commit({"run.sh": "./p data/a\n", "list": "data/a\n"})
        self.put({"p.c": looping(1500), "data/a": "x" * 400})
        for command in (
            "./p data/a",
            "./p data/[a]",
            "D=data; ./p $D/a",
            "cat data/a | ./p /dev/stdin",
            "./p /dev/stdin <data/a",
            "sh run.sh",
            "xargs ./p <list",
        ):
            with self.subTest(command):
                report = self.compare(1, "sh", "-c", command)
                self.assert_added_rounds(report, 400 * 500)
                self.assertRegex(report["notes"], "data/a has changed and was taken as data.*code")
        report = self.compare(0, "./p", "data/a", options=["--code", "data"])
        self.assertEqual(total(report, WORK)["verdict"], "improved")

    def test_files_that_come_and_go_behind_a_pattern(self):
        (self.folder / "data/b").unlink()
        self.put(
            {"p.c": looping(1500), "data/c": "x" * 100, ".gitignore": "d\n", "data/d": "x" * 10}
        )
        self.assert_added_rounds(self.compare(1, "sh", "-c", "./p data/*"), 1110 * 500)

    def test_a_link_that_is_turned_to_other_data(self):
        (self.folder / "input").symlink_to("data/a")
        self.commit({"small": "x" * 100})
        (self.folder / "input").unlink()
        (self.folder / "input").symlink_to("small")
        self.put({"p.c": looping(1500)})
        self.assert_added_rounds(self.compare(1, "./p", "input"), 100 * 500)

    def test_many_ignored_files_each_of_which_is_needed(self):
        names = [f"corpus/{number}" for number in range(40)]
        self.put({".gitignore": "corpus\n", "p.c": looping(1500)} | dict.fromkeys(names, "x" * 25))
        self.assert_added_rounds(self.compare(1, "./p", *names), 1000 * 500)

    def test_a_script_is_code_unless_it_is_named_as_harness(self):
        self.commit({"run.sh": "./p data/a\n"})
        self.put({"run.sh": "./p data/a data/b\n"})
        self.assertRegex(
            self.compare(1, "sh", "run.sh")["notes"], "run.sh .*code under test.*harness"
        )
        self.compare(0, "sh", "run.sh", options=["--harness", "*.sh"])
        result = self.reckon("check", "HEAD", "--harness", "runn.sh", "--", "true")
        self.assert_fails(result, 2, "no file matches runn.sh")

    def test_a_shortened_benchmark_does_not_hide_a_dearer_library(self):
        calls = "void work(void);\nint main(void) {{ for (int i = 0; i < {}; i++) work(); }}\n"
        suite = f"build = cc -g -O1 b/calls.c w.c -o p\nharness = b\nruns = 1\nmeasures = {EXACT}\n"
        files = {"reckon.ini": suite + "[p]\ncommand = ./p\n", "w.c": LIBRARY.format(1000)}
        self.commit(files | {"b/calls.c": calls.format(4000)})
        self.put({"w.c": LIBRARY.format(3000), "b/calls.c": calls.format(1000)})
        self.assert_added_rounds(self.verdict(1, "check", "HEAD"), 1000 * 2000)

    def test_gate_refuses_other_data(self):
        def bench(command):
            folder = new_folder()
            words = [*ONCE, "--build", self.build, "-o", folder]
            self.reckon("bench", *words, "--", "sh", "-c", command)
            return folder

        named, listed = bench("./p data/a"), bench("./p data/*")
        (self.folder / "data/b").unlink()
        self.verdict(0, "gate", named, bench("./p data/a"))
        self.assert_refused(self.verdict(2, "gate", listed, bench("./p data/*")), "data/b")
        self.put({"data/a": "a secret"})
        results = bench("./p data/a")
        self.assert_refused(self.verdict(2, "gate", named, results), "data/a")
        self.assertNotIn("a secret", (results / "sh/result.json").read_text())


class Start(LoopCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": CACHING.format(1000000)})
        self.put({"p.c": CACHING.format(3000000)})

    def test_a_cache_in_the_copy_is_removed_before_each_run(self):
        for ignored in None, "", "index\n":
            with self.subTest(ignored=ignored):
                if ignored is not None:
                    self.put({"index": "from the user's own run", ".gitignore": ignored})
                report = self.compare(1, "./p", "index", options=["--runs", "3"])
                self.assert_added_rounds(report, 2000000)

    def test_an_input_that_is_used_up_is_put_back(self):
        self.commit({"p.c": looping(1000), "data/in": "x" * 1000})
        self.put({"p.c": looping(2000)})
        for ending in ": >data/in", "rm -r data", "mv data moved", "mkdir once":
            with self.subTest(ending):
                script = f"./p data/in && {ending}"
                report = self.compare(1, "sh", "-c", script, options=["--runs", "3"])
                self.assert_added_rounds(report, 1000000)

    def test_a_cache_outside_gives_no_verdict_now_or_later(self):
        cache = new_folder() / "index"
        for _ in range(2):
            self.assert_refused(self.compare(2, "./p", cache), cache, "same files")
        self.compare(0, "./p", cache, options=["--caches", cache])
        self.assert_added_rounds(
            self.compare(1, "sh", "-c", f"rm -f {cache}; ./p {cache}"), 2000000
        )

    def test_a_folder_outside_that_says_the_work_is_done(self):
        mark = new_folder() / "done"
        self.compare(1, "sh", "-c", f"mkdir -p {mark.parent}/out; ./p index")
        report = self.compare(2, "sh", "-c", f"test -d {mark} || {{ mkdir {mark}; ./p index; }}")
        self.assert_refused(report, mark)

    def test_bench_restores_nothing(self):
        words = ["bench", *ONCE, "--build", self.build, "--"]
        self.assert_fails(self.reckon(*words, "./p", "index"), 2, "same files", "index")
        self.assertEqual((self.folder / "index").read_text(), "done")
        self.put({"list": "b\na\n"})
        self.assert_fails(self.reckon(*words, "sort", "-o", "list", "list"), 2, "list")
        self.assertEqual(self.reckon(*words, "sort", "-o", "sorted", "p.c").returncode, 0)

    def test_a_benchmark_reads_what_an_earlier_one_wrote(self):
        suite = f"build = {self.build}\nruns = 1\nmeasures = {EXACT}\n"
        suite += "[write]\ncommand = cp p.c copy\n[read]\ncommand = cmp p.c copy\n"
        self.commit({"reckon.ini": suite})
        self.assertEqual(rows_with(self.verdict(0, "check", "HEAD"), "failed"), [])


class Endings(LoopCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": looping(1000), "run.sh": "./p\necho done\n"})

    def test_a_failure_inside_a_wrapper(self):
        for code, cause in ("__builtin_abort();", "signal 6"), ("return 7;", "status 7"):
            for measure in EXACT, "time":
                with self.subTest(code=code, measure=measure):
                    self.put({"p.c": with_start(code)})
                    report = self.compare(2, "sh", "run.sh", options=["--measure", measure])
                    self.assert_refused(report, "p ", cause)
        self.assert_refused(self.verdict(2, "gate", ".git/reckon/old", ".git/reckon/new"), cause)

    def test_a_program_that_never_starts_on_either_side(self):
        self.put({"p.c": looping(2000)})
        self.assert_refused(self.compare(2, "sh", "-c", "build/p; true"), "build/p", "./p")

    def test_a_worker_that_now_fails(self):
        forking = "int fork(void), wait(int *); if (fork()) return wait(0) < 0;"
        self.commit({"p.c": with_start(forking)})
        self.put({"p.c": with_start(forking + " return 1;")})
        self.assert_refused(self.compare(2, "./p"), "status 1 only on the new side")

    def test_a_program_that_one_build_no_longer_makes(self):
        report = self.compare(2, "sh", "run.sh", build="true", options=["--old-build", self.build])
        self.assert_refused(report, "status 127")

    def test_less_work_with_other_output_is_no_improvement(self):
        self.put({"p.c": with_start('fputs("no such option", stderr); return 0;')})
        report = self.compare(0, "./p", options=["--strict"])
        self.assertRegex(report["notes"], "^p: its output differs")
        self.assertEqual(total(report, WORK)["verdict"], "unsure")
        text = self.reckon("gate", ".git/reckon/old", ".git/reckon/new").stdout
        self.assertIn("output differs", text.splitlines()[0])
        self.assertNotIn("improved", text)

    def test_output_that_names_its_folder_or_never_repeats_is_not_held_against_a_gain(self):
        self.put({"p.c": looping(500)})
        for command in "pwd; ./p", "echo $$; ./p":
            report = self.compare(0, "sh", "-c", command)
            self.assertEqual(total(report, WORK)["verdict"], "improved")


class Origins(LoopCase):
    suite = f"build = cc -g -O1 p.c -o p\nruns = 1\nmeasures = {EXACT}\n[a]\ncommand = true\n"

    def test_a_stale_shard(self):
        commit = self.commit(
            {"p.c": looping(1000), "reckon.ini": self.suite + "[b]\ncommand = ./p\n"}
        )
        old, new = new_folder(), new_folder()
        self.reckon("bench", "-o", old)
        for shard in "1/2", "2/2":
            self.reckon("bench", "-o", new, "--shard", shard)
        self.assertIn("same sources", self.verdict(0, "gate", old, new)["notes"])
        origin = json.loads((new / "b/result.json").read_text())["origin"]
        self.assertEqual((origin["commit"], origin["build"]), (commit, self.build))
        self.assertIn(must("cc", "-dumpfullversion").strip(), origin["compiler"])
        self.put({"p.c": looping(2000)})
        self.reckon("bench", "-o", new, "--shard", "1/2")
        self.assert_refused(self.verdict(2, "gate", old, new), "stale")

    def test_another_compiler_and_the_same_commit(self):
        self.commit({"p.c": looping(1000)})
        self.assertIn("same sources", self.compare(0, "./p")["notes"])
        options = ["--old-build", "clang -g -O1 p.c -o p"]
        notes = self.compare(0, "./p", options=options)["notes"]
        self.assertRegex(notes, "different compilers: .*clang.*, then GCC")
        self.assertNotIn("same sources", notes)

    def test_a_dropped_measure(self):
        self.commit({"p.c": looping(1), "reckon.ini": self.suite.replace(EXACT, f"{EXACT} size")})
        self.put({"reckon.ini": self.suite})
        self.assertIn("drops the measure size", self.verdict(0, "check", "HEAD")["notes"])
