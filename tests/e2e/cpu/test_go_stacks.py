"""Sampled stacks go on from Go's system stack to the goroutine."""

import re

from harness import Case, Profile, both_engines, go_program, must, not_sanitized, source_path


@not_sanitized
class SystemStack(Case):
    def stacks_through(self, function, engine, scene, *arguments):
        """The whole stacks that have the function, which must be most of them."""
        built = go_program("system_stack.go")
        stacks = self.record(engine, built, scene, 500, *arguments).stacks()
        through = {stack: cost for stack, cost in stacks.items() if function in stack}
        whole = {stack: cost for stack, cost in through.items() if stack[0] != "[truncated]"}
        self.assertGreater(sum(whole.values()), 0.7 * sum(through.values()))
        return whole

    @both_engines
    def test_the_collector_has_the_callers_that_go_reports(self, engine):
        def callers(stacks):
            found = set()
            for stack in stacks:
                names = [name for name in stack if not re.search(r"goexit|gowrap", name)]
                if "runtime.gcDrain" in names and "runtime.gcBgMarkWorker.func2" in names:
                    found.add(tuple(names[: names.index("runtime.gcBgMarkWorker.func2")]))
            return found

        own = self.folder / "own.pprof"
        ours = self.stacks_through("runtime.gcDrain", engine, "collects", own)
        expected = {("runtime.gcBgMarkWorker", "runtime.systemstack")}
        self.assertEqual(callers(ours), expected)
        self.assertLessEqual(expected, callers(Profile(own).stacks()))

    @both_engines
    def test_each_change_of_stacks(self, engine):
        for scene, function, caller in (
            ("grows", "runtime.copystack", "main.descend"),
            ("callsC", "in_c", "main.callsC"),
            ("readsClock", "time.now", "main.readsClock"),
        ):
            with self.subTest(scene):
                stacks = self.stacks_through(function, engine, scene)
                right = sum(cost for stack, cost in stacks.items() if caller in stack)
                self.assertGreater(right, 0.8 * sum(stacks.values()))

    def test_a_goroutine_ends_at_its_root_without_debug_information(self):
        built = self.folder / "bare"
        must("go", "build", "-ldflags=-w", "-o", built, source_path("busy.go"))
        stack = self.record([], built).heaviest_stack()
        self.assertRegex(";".join(stack), r"^runtime.goexit.*;main.main.func1;main.work;main.spin$")

    @both_engines
    def test_the_scheduler_has_stacks_of_its_own(self, engine):
        stacks = self.stacks_through("runtime.gosched_m", engine, "yields")
        self.assertEqual({stack[0] for stack in stacks}, {"runtime.mcall"})
