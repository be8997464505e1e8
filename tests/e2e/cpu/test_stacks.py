"""Stacks reach their entry point, and have the right frames on the way."""

import re

from harness import (
    NO_TABLES,
    RECKON,
    SLOWDOWN,
    UNPRIVILEGED,
    Case,
    Profile,
    both_engines,
    must,
    program,
)
from real_programs import CPU_WORKLOADS


class Stacks(Case):
    def assert_reaches_main(self, profile, least_percent=97):
        with_stack = 100 - profile.percent("[kernel]", metric="samples")
        self.assertGreater(
            profile.percent("main", "total", "samples"), least_percent * with_stack / 100
        )

    def after_main(self, profile):
        stack = profile.heaviest_stack()
        self.assertEqual(stack[0], "_start")
        return stack[stack.index("main") + 1 :]

    @both_engines
    def test_deep_recursion(self, engine):
        profile = self.record(engine, program("stacks.c"), "recurse")
        self.assertEqual(self.after_main(profile), ("recurse",) * 1000 + ("hot",))
        self.assert_reaches_main(profile, 85)
        self.assertLessEqual(profile.percent("recurse", "total"), 100)

    @both_engines
    def test_big_frame(self, engine):
        profile = self.record(engine, program("stacks.c"), "big_frame")
        self.assertEqual(self.after_main(profile), ("big_frame", "hot"))
        self.assert_reaches_main(profile, 85)

    def test_cut_stacks_are_marked_and_counted(self):
        without_tables = [*NO_TABLES, "-g0"]
        profile = self.record([], program("stacks.c", *without_tables), "endless")
        self.assertEqual(profile.heaviest_stack(), ("[truncated]", "never_returns"))
        share = profile.percent("[truncated]", "total", "samples")
        self.assertIn(f"({share:.1f}%) do not reach the entry point", profile.result.stderr)

    def test_frame_pointers_or_debug_frame_stand_in_for_unwind_tables(self):
        for flags in (["-g0", "-fno-omit-frame-pointer"], ["-g"]):
            with self.subTest(flags):
                built = program("stacks.c", *NO_TABLES, *flags)
                profile = self.record([], built, "realigned")
                self.assertEqual(self.after_main(profile), ("realigned", "hot"))

    @both_engines
    def test_a_frame_pointer_is_followed_only_for_its_owner(self, engine):
        built = program("stacks.c", "-fno-omit-frame-pointer")
        stack = self.after_main(self.record(engine, built, "bare"))
        self.assertEqual(stack, ("calls_bare", "bare_spin"))
        stack = self.record(engine, built, "coroutine").heaviest_stack()
        self.assertEqual(stack[1:], ("hot",))
        self.assertNotEqual(stack[0], "[truncated]")

    @both_engines
    def test_realigned_frame(self, engine):
        profile = self.record(engine, program("stacks.c"), "realigned")
        self.assertEqual(self.after_main(profile), ("realigned", "hot"))

    @both_engines
    def test_signal_handlers(self, engine):
        for shape in ("same_stack", "alternate_stack"):
            stack = self.after_main(self.record(engine, program("stacks.c"), shape))
            self.assertEqual((stack[0], *stack[-2:]), ("interrupted", "handler", "hot"))

    def test_a_sleeper_has_the_stack_that_gdb_shows(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                sleeper = self.start(program("stacks.c", compiler=compiler), "sleeping")
                sleeper.stdout.readline()
                must(
                    RECKON, "cpu", "--wall", "-p", sleeper.pid, "--duration", 0.3, "-o", self.output
                )
                no_libraries = ["-nx", "-iex", "set debug-file-directory /nowhere"]
                shown = must("gdb", *no_libraries, "-batch", "-p", sleeper.pid, "-ex", "backtrace")
                expected = re.findall(r"(?m)^#.* (\w+) \(.*\) at .*stacks.c:", shown)[::-1]
                self.assertGreater(len(expected), 3, shown)
                profile = Profile(self.output)
                own = {
                    row["function"] for row in profile.functions if "stacks.c" in str(row["file"])
                }
                stack = profile.heaviest_stack()
                self.assertEqual(
                    [stack[0], *filter(own.__contains__, stack)], ["_start", *expected]
                )

    @both_engines
    def test_vdso(self, engine):
        profile = self.record(engine, program("stacks.c"), "read_clock")
        self.assertIn("[vdso]", [row["module"] for row in profile.functions[:4]])
        self.assert_reaches_main(profile)

    @both_engines
    def test_real_programs(self, engine):
        for name, prepare in CPU_WORKLOADS.items():
            with self.subTest(name):
                profile = self.record(engine, *prepare(self.folder, 1 / SLOWDOWN), **UNPRIVILEGED)
                roots = profile.view("tree", "--depth", 1, "--metric", "samples")["rows"]
                # The program's entry point comes first; the loader and gcc have their own.
                self.assertIn(roots[0]["module"].split(".")[0], name)
                self.assertGreaterEqual(
                    roots[0]["total"]["samples"], 0.9 * profile.totals["samples"]
                )
                self.assertLessEqual(profile.percent("[truncated]", "total", "samples"), 1)
