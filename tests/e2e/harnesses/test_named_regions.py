"""Regions with names, in a profile and as benchmarks."""

import csv
import io

from harness import (
    RECKON,
    ROOT,
    must,
    needs_translator,
    program,
)
from harness_suites import DEARER, SuiteCase, names_with, sources, totals
from repositories import ONCE, without_translator

INCLUDE = f"-I{ROOT}/include"


class NamedRegions(SuiteCase):
    def regions(self, mode, *options):
        profile = self.folder / "count.reckon"
        must(RECKON, "count", *options, "-o", profile, program("named_regions.c", INCLUDE), mode)
        table = must(RECKON, "top", "--by", "region", "--format", "csv", profile)
        return {row["region"]: int(row["self_Ir"]) for row in csv.DictReader(io.StringIO(table))}

    def assert_about(self, found, expected, delta):
        self.assertEqual(set(found) - {"[no region]"}, set(expected) - {"[no region]"})
        for name, count in expected.items():
            self.assertAlmostEqual(found[name], count, delta=delta, msg=name)

    @needs_translator
    def test_marks_name_nested_and_repeated_regions(self):
        expected = {"solve": 20_000_000, "solve/inner": 40_000, "[no region]": 14_000}
        for options in ([], ["--stacks"]):
            self.assert_about(self.regions("marks", *options), expected, 100)

    @needs_translator
    def test_each_thread_counts_for_its_own_region(self):
        self.assert_about(self.regions("threads"), {"a": 2_000_000, "bbb": 6_000_000}, 20_000)

    @needs_translator
    def test_dumps_name_what_came_before_them(self):
        expected = {"file.c::first": 4000, "file.c::second": 6000}
        self.assert_about(self.regions("dumps-always"), expected, 40)

    def check_mode(self, *command, names=()):
        self.files = self.change(sources("named_regions.c"), *DEARER)
        build = f"cc -O2 -g -pthread {INCLUDE} named_regions.c -o suite"
        return self.verdict(
            1, "check", "HEAD", *names, "--measure", "count", "--build", build, "--", *command
        )

    @needs_translator
    def test_a_small_region_is_a_benchmark_beside_the_whole(self):
        for command in (["./suite", "marks"], ["sh", "-c", "./suite marks"]):
            report = self.check_mode(*command)
            counts = totals(report, "Ir")
            self.assertEqual(set(counts), {command[0].lstrip("./"), "solve", "solve/inner"})
            self.assertEqual(names_with(report, "regressed"), {"solve/inner"})
            inner = counts["solve/inner"]
            self.assertEqual(inner["new"] - inner["old"], 10 * 2 * 500)
            self.assertEqual(counts["solve"]["new"] - counts["solve"]["old"], 10 * 2 * 500)

    @needs_translator
    def test_a_region_alone_can_be_asked_for(self):
        report = self.check_mode("./suite", "marks", names=["*/inner"])
        self.assertEqual(set(totals(report, "Ir")), {"solve/inner"})

    @needs_translator
    def test_a_region_in_a_loop_that_runs_by_the_clock_is_no_row(self):
        report = self.check_mode("./suite", "deadline")
        self.assertEqual(set(totals(report, "Ir")), {"suite"})

    @needs_translator
    def test_a_harness_that_asks_for_valgrind_is_told_yes(self):
        report = self.check_mode("./suite", "dumps")
        expected = {"file.c::first": (4000, 5000), "file.c::second": (6000, 6000)}
        self.assert_counts(report, expected, overhead=40)
        self.assertIn("told that it runs under Valgrind", report["notes"])

    @without_translator
    def test_without_the_translator_the_program_is_one_row(self):
        self.change(sources("named_regions.c"), *DEARER)
        build = f"cc -O2 -g -pthread {INCLUDE} named_regions.c -o suite"
        report = self.verdict(0, "check", "HEAD", *ONCE, "--build", build, "--", "./suite", "marks")
        self.assertEqual({row["benchmark"] for row in report["rows"]}, {"suite"})
