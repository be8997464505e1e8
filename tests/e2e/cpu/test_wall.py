"""--wall shows where threads wait, without their noticing."""

import errno
import time
from itertools import pairwise

from harness import (
    NO_TABLES,
    PROCESSOR,
    RECKON,
    Case,
    both_engines,
    go_program,
    has_perf,
    must,
    only_on,
    program,
)

# aarch64 has only the newer system call, and the C library jumps to its function.
EPOLL_WAIT = "epoll_pwait" if PROCESSOR == "aarch64" else "epoll_wait"


class Wall(Case):
    @both_engines
    def test_waits_reach_main_and_none_fails(self, engine):
        for flag in ("-fomit-frame-pointer", "-fno-omit-frame-pointer"):
            with self.subTest(flag):
                profile = self.record([*engine, "--wall"], program("epoll_loop.c", flag), "alone")
                self.assertEqual(list(profile.totals), ["wall_ns", "cpu_ns", "samples"])
                first = min(row["pid"] for row in profile.rows("--by", "process") if row["pid"])
                stacks = profile.stacks("--process", first)
                waits = {s: cost for s, cost in stacks.items() if EPOLL_WAIT in s}
                right = ("main", "event_loop", "wait_for_events", EPOLL_WAIT)
                self.assertEqual({stack[stack.index("main") :][:4] for stack in waits}, {right})
                self.assertGreater(sum(waits.values()), 0.7 * sum(stacks.values()))
                duration = int(profile.facts["duration_ns"])
                self.assertAlmostEqual(sum(stacks.values()), duration, delta=duration / 10)

    @both_engines
    def test_sleepers_have_their_real_callers(self, engine):
        pointers = ("-fno-omit-frame-pointer", "-fstack-clash-protection", "-fno-ipa-cp")
        no_tables = ("-g0", *NO_TABLES)
        for flags, words in (pointers, []), ((*pointers, *no_tables), ["in a thread"]):
            built = program("stale_frames.c", *flags)
            stacks = self.record([*engine, "--wall"], built, *words).stacks()
            for sleeper in "fixed", "variable", "aligned", "huge":
                with self.subTest(sleeper, flags=flags):
                    own = {stack: cost for stack, cost in stacks.items() if sleeper in stack}
                    callers = {stack[stack.index(sleeper) - 1] for stack in own}
                    # A timed wait is left alone if a busy machine has let reckon see it late.
                    self.assertEqual(callers - {"[truncated]"}, {"real_caller"})
                    self.assertNotIn("ended", {name for stack in own for name in stack})
                    whole = [cost for stack, cost in own.items() if "[truncated]" not in stack]
                    self.assertGreater(sum(whole), 15e6)

    @both_engines
    def test_no_sleep_ends_early_or_late_for_its_registers(self, engine):
        built = program("patient_sleeper.c")
        # The ptrace engine also stops it as each byte wakes it, which the manual lists.
        if engine[1] == "perf":
            self.record([*engine, "--wall"], built, "low_water")
        sleeper = self.start(built, "timeout")
        sleeper.stdout.readline()
        time.sleep(1.5)
        must(RECKON, "cpu", *engine, "--wall", "-o", self.output, "-p", sleeper.pid)
        # Begun anew, the wait of 2 s would take 3.5.
        self.assertLess(float(sleeper.stdout.readline()), 3400)

    def test_nothing_is_made_up_beyond_a_change_of_stacks(self):
        stacks = self.record(["--wall"], go_program("sleepy.go")).stacks()
        depths = {
            stack.index("runtime.mcall")
            for stack in stacks
            if "runtime.futex" in stack and "runtime.mcall" in stack
        }
        self.assertEqual(depths, {0})

    def test_a_stack_is_cut_where_it_cannot_be_known(self):
        if not has_perf():
            self.skipTest("this machine refuses perf_event_open")
        built = program("stale_frames.c", "-fno-omit-frame-pointer", "-fno-ipa-cp")
        launcher = [program("refuse.c"), "ptrace", errno.EPERM]
        stacks = self.record(["--wall"], built, launcher=launcher).stacks("--focus", EPOLL_WAIT)
        self.assertIn(("real_caller", "fixed"), {p for s in stacks for p in pairwise(s)})
        # On aarch64, the C library has saved the frame pointer on the stack.
        caller = "real_caller" if PROCESSOR == "aarch64" else "[truncated]"
        self.assertEqual({s[s.index("variable") - 1] for s in stacks if "variable" in s}, {caller})

    @only_on("aarch64")
    def test_a_wrapper_without_a_frame_has_its_callers_without_a_stop(self):
        if not has_perf():
            self.skipTest("this machine refuses perf_event_open")
        launcher = [program("refuse.c"), "ptrace", errno.EPERM]
        built = program("leaf_sleeper.c", "-fno-omit-frame-pointer")
        profile = self.record(["--wall"], built, launcher=launcher)
        self.assertEqual(profile.heaviest_stack()[-4:], ("main", "outer", "wrapper", "leaf"))

    @both_engines
    def test_cpu_time_is_not_charged_to_the_wait(self, engine):
        profile = self.record(engine, program("epoll_loop.c"), "alone")
        self.assertGreater(profile.milliseconds("work", "total"), 75)

    @both_engines
    def test_a_sleeping_program(self, engine):
        profile = self.record([*engine, "--wall"], "sleep", "0.5")
        self.assertGreater(sum(profile.stacks("--focus", "nanosleep").values()), 0.4e9)
        self.assertLess(profile.totals["cpu_ns"], 0.1e9)
