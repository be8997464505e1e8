"""--wall shows where threads wait, without waking them."""

from harness import Case, both_engines, program


class Wall(Case):
    @both_engines
    def test_waits_reach_main_and_none_fails(self, engine):
        for flag in ("-fomit-frame-pointer", "-fno-omit-frame-pointer"):
            with self.subTest(flag):
                profile = self.record([*engine, "--wall"], program("epoll_loop.c", flag), "alone")
                self.assertEqual(list(profile.totals), ["wall_ns", "cpu_ns", "samples"])
                first = min(row["pid"] for row in profile.rows("--by", "process") if row["pid"])
                stacks = profile.stacks("--process", first)
                waits = {s: cost for s, cost in stacks.items() if "epoll_wait" in s}
                right = ("main", "event_loop", "wait_for_events", "epoll_wait")
                self.assertEqual({stack[stack.index("main") :][:4] for stack in waits}, {right})
                self.assertGreater(sum(waits.values()), 0.7 * sum(stacks.values()))
                duration = int(profile.facts["duration_ns"])
                self.assertAlmostEqual(sum(stacks.values()), duration, delta=duration / 10)

    @both_engines
    def test_cpu_time_is_not_charged_to_the_wait(self, engine):
        profile = self.record(engine, program("epoll_loop.c"), "alone")
        self.assertGreater(profile.milliseconds("work", "total"), 75)

    @both_engines
    def test_a_sleeping_program(self, engine):
        profile = self.record([*engine, "--wall"], "sleep", "0.5")
        self.assertGreater(sum(profile.stacks("--focus", "nanosleep").values()), 0.4e9)
        self.assertLess(profile.totals["cpu_ns"], 0.1e9)
