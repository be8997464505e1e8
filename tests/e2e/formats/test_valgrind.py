"""`reckon valgrind` takes Valgrind's command line, and writes its files and its summary."""

import os
import re

from harness import RECKON, Case, Profile, must, needs_translator, program, run
from reference_simulator import RandomTrace

CACHES = ["--I1=4096,2,64", "--D1=8192,4,64", "--LL=65536,8,64"]


def totals_in(log):
    return [
        re.sub(r" +", " ", line)
        for line in re.findall(r"(?ms)I +refs.*", re.sub(r"==\d+==", "", log))
    ]


@needs_translator
class Valgrind(Case):
    def ours(self, *words, status=0, **how):
        result = run(RECKON, "valgrind", *words, cwd=self.folder, **how)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def theirs(self, *words):
        return run("valgrind", *words, cwd=self.folder)

    def files(self, pattern):
        return sorted(self.folder.glob(pattern))

    def massif(self, *words):
        self.ours("--tool=massif", "--massif-out-file=out", *words)
        return (self.folder / "out").read_text()

    def test_cachegrinds_file_and_summary(self):
        built = RandomTrace(7).build(self.folder)
        for cache in ("no", "yes"):
            for branch in ("no", "yes"):
                with self.subTest(cache=cache, branch=branch):
                    words = [
                        "--tool=cachegrind",
                        f"--cache-sim={cache}",
                        f"--branch-sim={branch}",
                        *CACHES,
                        "--vex-guest-chase=no",
                    ]
                    ours = self.ours(*words, "--cachegrind-out-file=ours", built)
                    theirs = self.theirs(*words, "--cachegrind-out-file=theirs", built)
                    self.assertEqual(totals_in(ours.stderr), totals_in(theirs.stderr))
                    self.assertTrue(totals_in(ours.stderr))
                    heads = [
                        re.findall(
                            r"(?m)^(?:cmd|events|summary).*\S", (self.folder / name).read_text()
                        )
                        for name in ("ours", "theirs")
                    ]
                    self.assertEqual(*heads)
        self.assertIn(
            "D1 cache:         8192 B, 64 B, 4-way", must("cg_annotate", self.folder / "ours")
        )

    def test_instrumentation_from_a_request_on(self):
        built = program("count_regions.c")
        for start, expected in (("no", 222), ("yes", 222 + 10_001)):
            self.ours(
                "--tool=cachegrind",
                f"--instr-at-start={start}",
                "--cachegrind-out-file=out",
                built,
                "started_first",
            )
            self.assertEqual(Profile(self.folder / "out").costs("Ir")["spin"], expected)

    def test_a_file_for_each_process_that_is_followed(self):
        script = "/bin/true; (exit 0); exit 3"
        for follows, commands in (("no", ["sh", "sh"]), ("yes", ["/bin/true", "sh", "sh"])):
            for tool in ("cachegrind", "massif"):
                with self.subTest(follows=follows, tool=tool):
                    self.ours(
                        f"--tool={tool}",
                        f"--trace-children={follows}",
                        "sh",
                        "-c",
                        script,
                        status=3,
                    )
                    paths = self.files(f"{tool}.out.[0-9]*")
                    self.assertEqual(
                        sorted(re.search(r"cmd: (\S+)", path.read_text())[1] for path in paths),
                        commands,
                    )
                    for path in paths:
                        path.unlink()
        self.assertNotIn("note", self.ours("--tool=massif", "bash", "-c", script, status=3).stderr)
        self.assertIn("--trace-children", self.ours("--tool=massif", "env", "true").stderr)

    def test_the_log(self):
        self.assertEqual(self.ours("-q", "--tool=cachegrind", "true").stderr, "")
        self.assertEqual(
            self.ours(
                "--tool=cachegrind", "--log-file=log.%q{X}", "true", env=os.environ | {"X": "1"}
            ).stderr,
            "",
        )
        self.assertRegex((self.folder / "log.1").read_text(), r"==\d+== I refs: +\d")

    def test_options_from_the_environment_and_through_a_link(self):
        link = self.folder / "valgrind"
        link.symlink_to(RECKON)
        variables = {
            "VALGRIND_OPTS": "--tool=massif --memcheck:leak-check=full --massif:massif-out-file=m"
        }
        self.assertEqual(
            run(link, "true", cwd=self.folder, env=os.environ | variables).returncode, 0
        )
        self.assertIn("time_unit: i", (self.folder / "m").read_text())

    def test_options_that_change_no_result(self):
        """Whatever Valgrind's help lists is taken, but for the few options that would."""
        refused = {"--log-socket", "--debuginfo-server", "--extra-debuginfo-path"}
        refused |= {"--require-text-symbol", "--fullpath-after"}
        values = {"--demangle": "yes", "--merge-recursive-frames": "0", "--xtree-memory": "none"}
        values |= {
            "--alignment": "16",
            "--realloc-zero-bytes-frees": "yes",
            "--main-stacksize": "9",
        }
        values |= dict.fromkeys(
            ("--xml", "--modify-fds", "--sym-offsets", "--show-below-main"), "no"
        )
        for tool in "cachegrind", "massif":
            text = must("valgrind", f"--tool={tool}", "--help-debug")
            text = re.sub(rf"(?s)user options for {tool.title()}:.*?\n\n", "", text)
            if tool == "cachegrind":
                text = re.sub(r"(?s)that replace malloc:.*?\n\n", "", text)
            names = set(re.findall(r"(?m)^ {4,6}(--[\w-]+)=", text)) - refused
            names -= {"--tool", "--trace-children", "--log-fd", "--log-file"}
            self.assertGreater(len(names), 70)
            idle = ["-s", "-d", *(f"{name}={values.get(name, 'yes')}" for name in sorted(names))]
            command = [f"--tool={tool}", f"--{tool}-out-file=out", program("heap_stack.c")]
            totals = []
            for words in [], idle:
                self.ours(*words, *command)
                totals.append(Profile(self.folder / "out").totals)
            self.assertEqual(*totals)

    def test_settings_can_be_left_unread(self):
        environment = os.environ | {"VALGRIND_OPTS": "--leak-check=full"}
        for only, status in ("yes", 0), ("no", 125):
            words = "--tool=massif", f"--command-line-only={only}", "true"
            self.ours(*words, status=status, env=environment)

    def test_a_larger_stack(self):
        words = "--tool=cachegrind", f"--main-stacksize={100 << 20}", "sh", "-c", "ulimit -s"
        limited = ["sh", "-c", 'ulimit -Ss 8192; exec "$@"', "sh", RECKON, "valgrind"]
        self.assertEqual(must(*limited, *words, cwd=self.folder).strip(), str(100 << 10))

    def test_what_is_not_supported_is_refused_by_name(self):
        for words, phrase in (
            (["true"], "memcheck"),
            (["--tool=helgrind", "true"], "--tool=helgrind"),
            (["--tool=massif", "--alignment=64", "true"], "--alignment=64"),
            (["--tool=massif", "--realloc-zero-bytes-frees=no", "true"], "frees=no"),
            (["--tool=massif", "--sym-offsets=yes", "true"], "--sym-offsets=yes"),
            (["--tool=massif", "--stats", "true"], "--stats"),
            (["--tool=massif", "--trace-children-skip=a", "--trace-children=yes", "true"], "skip"),
            (["--tool=cachegrind", "--depth=3", "true"], "--depth=3"),
            (["--tool=massif", "--depth=0", "true"], "1 to 200"),
            (["--tool=cachegrind", "--cache-sim=maybe", "true"], "no, yes"),
            (["--tool=cachegrind", "--LL=1,2,3", "true"], "--LL=1,2,3"),
            (["--tool=massif", "--massif-out-file=/no/where", "touch", "ran"], "/no/where"),
            (["--tool=massif"], "give a command"),
        ):
            with self.subTest(words):
                self.assertIn(phrase, self.ours(*words, status=125).stderr)
        self.assertEqual(self.files("*"), [])
        self.ours("--tool=massif", "no-such-program", status=127)

    def test_the_reference_command_for_a_dynamic_and_a_static_program(self):
        for linking in ("-pie", "-static"):
            with self.subTest(linking):
                text = self.massif(
                    "--heap=yes", "--depth=5", program("heap_calls.c", linking), "brief_peak"
                )
                report = must("ms_print", self.folder / "out")
                self.assertIn("--heap=yes --depth=5", report)
                self.assertIn("time(i)", report)
                self.assertRegex(report, r"\(10,000,000B\) 0x\w+: spike \(heap_calls.c:")
                # In mid-run there are only the first 5,000 bytes, and what start-up has taken.
                sizes = [int(size) for size in re.findall(r"mem_heap_B=(\d+)", text)]
                start_up = min(sizes[len(sizes) // 4 : -len(sizes) // 4]) - 5000
                self.assertIn(
                    f"mem_heap_B={10_005_000 + start_up}\n", text.split("heap_tree=peak")[0][-80:]
                )
                self.assertEqual(start_up > 0, linking == "-static")

    def test_useful_and_extra_bytes_equal_massifs(self):
        command = ["--heap-admin=24", program("heap_stack.c")]
        self.theirs("--tool=massif", "--massif-out-file=theirs", *command)
        ours, theirs = (
            set(re.findall(r"mem_heap_B=(\d+)\nmem_heap_extra_B=(\d+)", text))
            for text in (self.massif(*command), (self.folder / "theirs").read_text())
        )
        self.assertEqual(ours, theirs)

    def test_a_block_that_an_ignored_function_resizes_stays_in_the_heap(self):
        text = self.massif("--ignore-fn=grow", program("heap_calls.c"), "resized_by_others")
        self.assertEqual(max(map(int, re.findall(r"mem_heap_B=(\d+)", text))), 1001 + 5000)

    def test_a_block_that_the_program_announces(self):
        text = self.massif(program("count_regions.c"), "own_block")
        self.assertRegex(text, r"(?s)heap_tree=peak.* 777 0x\w+: own_block.*mem_heap_B=0")

    def test_options_that_shape_the_file(self):
        command = [program("heap_calls.c"), "brief_peak"]
        text = self.massif("--max-snapshots=20", "--detailed-freq=4", "--depth=1", *command)
        self.assertEqual((text.count("snapshot="), text.count("heap_tree=detailed")), (19, 4))
        self.assertNotIn("\n  n", text)
        self.assertNotRegex(self.massif("--heap=no", "--stacks=yes", *command), "mem_heap_B=[1-9]")
        pages = self.massif("--pages-as-heap=yes", *command)
        self.assertRegex(pages, r"n\d+: 100\d{5} 0x\w+: spike")
