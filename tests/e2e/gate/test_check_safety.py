"""What `reckon check` copies, what it leaves alone, and how it fails."""

import os
import resource
import signal
import time

from harness import (
    RECKON,
    SLOWDOWN,
    must,
    new_folder,
    status_of,
)
from repositories import (
    BUILD,
    EXACT,
    GATED,
    ONCE,
    WORSE,
    RepositoryCase,
    git,
    rows_with,
)
from versions import edited

MAKEFILE = {"Makefile": f"gated: gated.c\n\t{BUILD}\n"}


def is_alive(pid):
    try:
        return status_of(pid)["State"][0] != "Z"
    except OSError:
        return False


class SafetyCase(RepositoryCase):
    def snapshot(self):
        paths = (p for p in self.folder.rglob("*") if p.is_file() and "reckon" not in p.parts[-4:])
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    def script(self, status, build, command, *options):
        words = [*ONCE, *options, "--build", build, "--", "sh", "-c", command]
        return self.verdict(status, "check", "HEAD", *words)


class Copies(SafetyCase):
    def test_every_kind_of_edit_is_taken_and_nothing_is_changed(self):
        self.commit({"staged": "old", "unstaged": "old", "deleted": "old", ".gitignore": "ignored"})
        git(self.folder, "tag", "v1")
        self.put({"staged": "new"})
        git(self.folder, "add", "staged")
        self.put({"unstaged": "new", 'ö "odd"\tname': "new", "ignored": "new"})
        (self.folder / "deleted").unlink()
        before = self.snapshot()
        log = new_folder() / "log"
        build = f"echo ${{#PWD}} $(git describe --tags) $(grep -r . *) >>{log}"
        build += f"; echo spoilt >{self.folder}/staged"
        self.script(0, build, "true")
        new, old = (line.split(" ", 2) for line in log.read_text().splitlines())
        self.assertEqual((old[:2], old[1]), (new[:2], "v1"))
        self.assertEqual(old[2], "deleted:old staged:old unstaged:old")
        self.assertEqual(set(new[2].split(":new")) - {""}, {"staged", " unstaged", ' ö "odd" name'})
        self.assertEqual(self.snapshot(), before)

    def test_a_stale_program_is_built_again_whether_it_is_tracked_or_not(self):
        self.commit(GATED | MAKEFILE)
        must("make", cwd=self.folder)
        self.edit(WORSE)
        os.utime(self.folder / "gated.c", (1, 1))
        self.check(1, *ONCE, build="make")
        self.commit({})
        self.check(1, *ONCE, build="make", revision="HEAD~1")

    def test_an_absolute_path_and_ignored_data(self):
        self.commit(GATED | {".gitignore": "gated\ndata\n"})
        must("sh", "-c", BUILD, cwd=self.folder)
        self.put({"data/input": "words"})
        self.edit(WORSE)
        self.script(
            1, BUILD, f"read -r word <data/input; test $word = words && {self.folder}/gated"
        )

    def test_no_other_way_leads_both_sides_to_one_program(self):
        (self.folder / "link").symlink_to(self.folder / "out")
        self.commit(GATED | {".gitignore": "gated\n", "out/keep": ""})
        must("sh", "-c", BUILD, cwd=self.folder)
        self.edit(WORSE)
        before = self.snapshot()
        alias = new_folder() / "it's here"
        alias.symlink_to(self.folder)
        self.environment |= {"ROOT": str(self.folder), "PWD": str(alias)}
        self.script(1, BUILD + " && mv gated link/ && rm link/keep", "$ROOT/out/gated")
        self.verdict(1, "check", "HEAD", *ONCE, "--build", BUILD, "--", alias / "gated", cwd=alias)
        self.assertEqual(self.snapshot(), before)
        outside = new_folder()
        (outside / "hidden").symlink_to(self.folder / "gated")
        self.script(1, BUILD, f"{outside}/hidden")

    def test_changed_data_is_the_same_for_both_and_a_stale_script_is_not_data(self):
        reader = 'int main(int n, char **v) { FILE *f = fopen(v[1], "r"); while (getc(f) > 0); }'
        self.commit({"gated.c": "#include <stdio.h>\n" + reader, "data": "x", ".gitignore": "made"})
        self.put({"data": "x" * 100000, "made": "true"})
        self.assertIn("data has changed", self.check(0, *ONCE, arguments=["data"])["notes"])
        self.script(2, "test $(wc -c <data) -gt 1 || echo true >made", "sh made")

    def test_a_submodule_in_a_shallow_clone_from_a_subfolder(self):
        self.commit(GATED)
        outer, clone = new_folder(), new_folder() / "a clone"
        git(outer, "init", "--quiet")
        git(outer, "commit", "--quiet", "--allow-empty", "--message", "Start")
        git(outer, "submodule", "add", "--quiet", self.folder, "deep/library")
        git(outer, "commit", "--quiet", "--message", "Add it")
        git(
            outer, "clone", "--quiet", "--depth=1", "--recurse-submodules", f"file://{outer}", clone
        )
        (clone / "deep/library/gated.c").write_text(edited(GATED, WORSE)["gated.c"])
        words = ["check", "HEAD", *ONCE, "--build", f"cd library && {BUILD}", "--", "library/gated"]
        report = self.verdict(1, *words, cwd=clone / "deep")
        self.assertEqual(report["rows"][0]["lines"][0]["file"], str(clone / "deep/library/gated.c"))


class Failures(SafetyCase):
    def assert_failed(self, report, cause, output):
        (row,) = rows_with(report, "failed")
        self.assertRegex(row["cause"], cause)
        self.assertIn(output, row["output"] or "")

    def test_a_build_fails_on_either_side(self):
        self.commit(GATED)
        self.edit(("small_work();", "small_work(;"))
        self.assert_failed(self.check(2), "^the build ended with status 1", "gated.c:")
        self.commit({})
        self.put(GATED)
        self.assert_failed(self.check(2), "^in the baseline, the build", "error")

    def test_a_benchmark_crashes_fails_or_is_not_there(self):
        self.commit(GATED)
        self.edit(("steady_work();", 'fputs("last words", stderr); abort();'))
        self.assert_failed(self.check(2), "signal 6", "last words")
        self.assert_failed(self.check(2, "--measure", "time"), "signal 6", "last words")
        self.put({"reckon.ini": f"build = {BUILD}\n[a]\ncommand = yes | head -1 | ./gated | cat\n"})
        self.assert_failed(self.verdict(2, "check", "HEAD"), "^run 1 .*signal 6", "last words")
        self.assert_failed(self.check(2, build="true"), "status 127", "no such file")
        self.assertIn(
            "no such file", self.reckon("gate", ".git/reckon/old", ".git/reckon/new").stdout
        )

    def test_a_hang_ends_with_all_its_processes(self):
        self.commit({"README": ""})
        pid = new_folder() / "pid"
        hang = f"echo waiting; timeout 100 sleep 100 & echo $! >{pid}; wait"
        self.assert_failed(
            self.script(2, "true", hang, "--time-limit", f"{2 * SLOWDOWN**0.5}s"),
            "timed out",
            "waiting",
        )
        self.assertFalse(is_alive(int(pid.read_text())))
        self.put({"reckon.ini": f"build = {hang}\nbuild_time_limit = 1s\n[a]\ncommand = true\n"})
        self.assert_failed(self.verdict(2, "check", "HEAD"), "the build timed out", "waiting")

    def test_a_daemon_ends_with_its_run(self):
        self.commit({"README": ""})
        pids = new_folder() / "pids"
        self.script(
            0, "true", f"setsid sleep 100 & echo $! >>{pids}", "--measure", "time", "--runs", "2"
        )
        # Each side is traced once and timed twice, besides the test for a loop on the clock.
        daemons = [int(pid) for pid in pids.read_text().split()]
        self.assertGreater(len(daemons), 6)
        self.assertFalse(any(map(is_alive, daemons)))

    def test_benchmarks_that_are_gone_or_new(self):
        common = f"runs = 1\nmeasures = {EXACT}\n[kept]\ncommand = true\n"
        self.commit({"reckon.ini": common + "[gone]\ncommand = true\n", "value": "1"})
        self.put({"reckon.ini": common + "[fresh]\ncommand = grep -q 2 value\n", "value": "2"})
        verdicts = {
            row["benchmark"]: row["verdict"] for row in self.verdict(2, "check", "HEAD")["rows"]
        }
        self.assertEqual(verdicts, {"kept": "same", "gone": "missing", "fresh": "added"})
        self.verdict(0, "check", "HEAD", "kept", "fresh")

    def test_no_baseline_and_no_repository(self):
        self.commit({"README": ""})
        self.assert_fails(
            self.reckon("check", "nowhere", "--", "true"), 2, "no baseline", "nowhere"
        )
        self.assert_fails(self.reckon("check", "HEAD"), 2, "no reckon.ini")
        self.assert_fails(
            self.reckon("check", "HEAD", "--", "true", cwd=new_folder()), 2, "git repository"
        )

    def test_a_limit_on_file_sizes_leaves_nothing_behind(self):
        self.commit({"note": "small"})
        self.write("large", "x" * 100_000)
        words = ["check", "HEAD", *ONCE, "--build", "true", "--", "true"]
        result = self.reckon(
            *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        )
        self.assertNotIn(result.returncode, (0, 1))
        self.assertEqual(list(self.folder.rglob(".unfinished*")), [])

    def test_an_interrupt_cleans_up_and_keeps_earlier_results(self):
        self.commit({"README": ""})
        self.script(0, "true", "true")
        kept = sorted((self.folder / ".git/reckon").rglob("*"))
        for number, build, command in (signal.SIGINT, "{}", "true"), (signal.SIGTERM, "true", "{}"):
            pid = new_folder() / "pid"
            wait = f"echo $$ >{pid}.part; mv {pid}.part {pid}; exec sleep 100"
            words = [
                "check",
                "HEAD",
                "--build",
                build.format(wait),
                "--",
                "sh",
                "-c",
                command.format(wait),
            ]
            process = self.start(
                "env", "--default-signal", RECKON, *words, cwd=self.folder, env=self.environment
            )
            while not pid.exists() and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
            self.assertEqual(process.wait(30 * SLOWDOWN), -number)
            self.assertFalse(is_alive(int(pid.read_text())))
            self.assertEqual(sorted((self.folder / ".git/reckon").rglob("*")), kept)
