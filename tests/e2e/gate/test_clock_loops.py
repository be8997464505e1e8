"""Benchmarks whose amount of work depends on the clock, and those that only look at it."""

from harness import (
    HAS_TRANSLATOR,
    line_of,
    needs_translator,
    source_path,
)
from repositories import (
    RepositoryCase,
    blamed,
    rows_with,
    total,
    without_translator,
)
from versions import edited

CLOCKED = {"clocked.c": source_path("clocked.c").read_text()}
BUILD = "cc -O2 -g -pthread clocked.c -o clocked"
DEARER = ("SPINS = 4000", "SPINS = 5000")
# Two instructions for each spin.
ADDED = 2000


def suite(*modes, keys=""):
    sections = "".join(f"[{mode}]\ncommand = ./clocked {mode}\n" for mode in modes)
    return {"reckon.ini": f"build = {BUILD}\n{keys}\n{sections}"}


def counts(report):
    rows = [row for row in report["rows"] if row["metric"] == "Ir" and not row["symbol"]]
    return {row["benchmark"]: row for row in rows}


class ClockLoops(RepositoryCase):
    def change(self, files, *replacements):
        self.commit({**CLOCKED, **files})
        self.put(edited(CLOCKED, *replacements))

    @needs_translator
    def test_one_round_is_judged_and_its_line_blamed(self):
        self.change(suite("deadline", "batches"), DEARER)
        report = self.verdict(1, "check", "HEAD")
        for mode, calls in ("deadline", 1), ("batches", 100):
            row = counts(report)[mode]
            self.assertEqual(row["verdict"], "regressed")
            self.assertAlmostEqual(row["new"] - row["old"], calls * ADDED, delta=calls)
            self.assertAlmostEqual(row["old"], calls * 8000, delta=calls * 80)
        self.assertIn(("clocked.c", line_of("clocked.c", "The work.")), blamed(report))
        self.assertEqual({row["metric"] for row in report["rows"]}, {"Ir", "syscalls"})
        self.assertIn("the count is that of one round", report["notes"])

    @needs_translator
    def test_an_unchanged_round_is_the_same(self):
        self.change(suite("deadline"), ("LENGTH_US = 60000", "LENGTH_US = 40000"))
        self.assertEqual(total(self.verdict(0, "check", "HEAD"), "Ir")["verdict"], "same")

    @needs_translator
    def test_saved_rounds_are_compared(self):
        self.commit({**CLOCKED, **suite("batches")})
        for folder, files in ("old", CLOCKED), ("new", edited(CLOCKED, DEARER)):
            self.put(files)
            self.assertEqual(self.reckon("bench", "-o", folder).returncode, 0)
        self.assertEqual(total(self.verdict(0, "gate", "new", "old"), "Ir")["verdict"], "improved")

    @needs_translator
    def test_more_work_outside_the_loop_does_not_pass(self):
        self.change(suite("deadline"), ("SET_UP_ROUNDS = 1,", "SET_UP_ROUNDS = 10000,"))
        (row,) = rows_with(self.verdict(2, "check", "HEAD"), "failed")
        self.assertIn("the work outside its loop", row["cause"])

    def test_there_is_no_verdict_without_a_round(self):
        modes = ["calibrating", "cycles", "doubling", "timer", "timer_thread"]
        if not HAS_TRANSLATOR:
            modes = sorted([*modes, "batches", "deadline"])
        # Without a count the test follows the timed runs, which need not be many.
        keys = "" if HAS_TRANSLATOR else "measures = time\nruns = 2"
        self.change(suite(*modes, keys=keys), ("SPINS = 4000", "SPINS = 20000"))
        report = self.verdict(2, "check", "HEAD")
        self.assertEqual([row["benchmark"] for row in report["rows"]], modes)
        for row in report["rows"]:
            self.assertIn("its amount of work depends on the clock", row["cause"] or "", row)

    @needs_translator
    def test_time_alone_gives_no_verdict(self):
        self.change(suite("batches", keys="measures = time"), DEARER)
        (row,) = self.verdict(2, "check", "HEAD")["rows"]
        self.assertIn("the measure count is off", row["cause"])

    @needs_translator
    def test_a_look_at_the_clock_changes_nothing(self):
        modes = ["logging", "progress", "sleeping", "watchdog"]
        self.change(suite(*modes, keys="measures = count"), DEARER)
        report = self.verdict(1, "check", "HEAD")
        for mode in modes:
            row = counts(report)[mode]
            self.assertAlmostEqual(row["new"] - row["old"], 2000 * ADDED, delta=10000)

    @without_translator
    def test_a_look_at_the_clock_is_not_taken_for_a_loop(self):
        modes = ["logging", "progress", "sleeping", "watchdog"]
        self.change(suite(*modes, keys="measures = time\nruns = 2"), DEARER)
        report = self.verdict(0, "check", "HEAD", "--threshold", "time=1000%")
        self.assertEqual(sorted(row["benchmark"] for row in report["rows"]), modes)
