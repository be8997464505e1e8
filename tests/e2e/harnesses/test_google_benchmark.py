"""Google Benchmark, and through it what all harnesses share: names, filters, shards and keys."""

import functools
import json
import shutil

from harness import (
    ROOT,
    compile_to,
    must,
    needs_translator,
    new_folder,
    not_sanitized,
)
from harness_suites import (
    DEARER,
    FAR_DEARER,
    NOISY,
    SuiteCase,
    flags_for_current_releases,
    names_with,
    sources,
    totals,
)
from repositories import EXACT, WORK, builds_much, without_translator
from versions import edited

FILES = sources("google.cpp", "rounds.h")
BUILD = "g++ -O2 -g google.cpp -o suite -pthread -lbenchmark"
UNCHANGED = ("BM_SetUp", "BM_Paused", "BM_Lazy", "BM_Threads/threads:2")
ALL = {"BM_Measured/1", "BM_Measured/2", *UNCHANGED, "BM_Allocate"}


@functools.cache
def built():
    return compile_to(
        new_folder() / "suite", "google.cpp", "-Wl,--no-as-needed", "-lbenchmark", compiler="g++"
    )


class GoogleBenchmark(SuiteCase):
    def check(self, status, *words, arguments=(), build=BUILD, measures="count,heap"):
        options = ["--measure", measures, "--build", build]
        return self.verdict(status, "check", "HEAD", *options, *words, "--", "./suite", *arguments)

    def assert_one_round_is_judged(self, build):
        files = self.change(FILES, *DEARER, ("malloc(100)", "malloc(200)"))
        report = self.check(1, build=build)
        self.assertEqual(names_with(report, "regressed"), ALL - set(UNCHANGED))
        bytes_row = totals(report, "allocated_bytes")["BM_Allocate"]
        self.assertEqual((bytes_row["old"], bytes_row["new"]), (100, 200))
        self.assertEqual(totals(report, "allocations")["BM_Allocate"]["new"], 1)
        self.assert_blames(bytes_row, files, "rounds.h", "malloc(")
        report["rows"] = [row for row in report["rows"] if row["benchmark"] != "BM_Allocate"]
        expected = dict.fromkeys(UNCHANGED, (6000, 6000))
        self.assert_counts(report, expected | {f"BM_Measured/{n}": (4000, 5000) for n in (1, 2)})
        self.assert_blames(totals(report, "Ir")["BM_Measured/1"], files, "rounds.h", "(2500)")
        self.assertIn("virtual clock", report["notes"])

    @needs_translator
    def test_one_round_is_judged_without_set_up_or_pauses(self):
        self.assert_one_round_is_judged(BUILD)

    @not_sanitized
    @needs_translator
    def test_a_current_release_is_judged_alike(self):
        flags = flags_for_current_releases()
        self.assert_one_round_is_judged(f"{BUILD} {flags}")

    @without_translator
    def test_the_time_and_memory_of_each_benchmark(self):
        files = self.change(FILES, *FAR_DEARER, ("malloc(100)", "malloc(500000)"))
        arguments = ["--benchmark_filter=Measured/1|SetUp|Allocate"]
        options = [*NOISY, "--threshold", "BM_Allocate:time=100000%"]
        report = self.check(1, *options, arguments=arguments)
        self.assert_times(report, {"BM_Measured/1", "BM_Allocate"}, {"BM_SetUp"})
        self.assert_blames(totals(report, "wall_ns")["BM_Measured/1"], files, "rounds.h", "(40000)")
        peaks = totals(report, "peak_bytes")
        self.assertEqual(peaks["BM_SetUp"]["new"], peaks["BM_SetUp"]["old"])
        self.assertGreater(peaks["BM_Allocate"]["new"], 500000)
        self.assert_blames(peaks["BM_Allocate"], files, "rounds.h", "malloc(")

    @builds_much
    def test_a_sleep_shows_in_the_time_of_one_round(self):
        sleep = ("SPIN(2000);", "SPIN(2000);\n    usleep(20000);")
        self.change(FILES, sleep, ("<cstdlib>", "<cstdlib>\n#include <unistd.h>"))
        report = self.check(1, "BM_Measured/1", measures="time")
        (row,) = totals(report, "wall_ns").values()
        self.assertGreaterEqual(row["new"], 20e6)
        self.assertLess(row["old"], 2e6)
        self.assertEqual(row["lines"][0]["function"], "measured()")

    @needs_translator
    def test_rounds_that_grow_or_sleep_and_names_that_repeat(self):
        self.change(FILES, *DEARER)
        arguments = ["--benchmark_filter=Growing|Sleeping|Twice"]
        report = self.check(1, arguments=arguments, build=f"{BUILD} -DWITH_ODD_ONES")
        counts = totals(report, "Ir")
        for name in ["BM_Twice", *(f"BM_Growing/{size}" for size in range(10, 90, 10))]:
            self.assertAlmostEqual(counts[name]["new"] / counts[name]["old"], 1.25, 2, name)
        self.assertAlmostEqual(counts["BM_Twice #2"]["new"], 6000, delta=25)
        self.assertEqual(totals(report, "syscalls")["BM_Sleeping"]["new"], 1)

    @needs_translator
    def test_saved_results_with_other_rounds_never_invert_the_verdict(self):
        arguments = ["--", "./suite", "--benchmark_filter=Searching"]
        options = ["--measure", "count", "--runs", "1", "--build", f"{BUILD} -DWITH_ODD_ONES"]
        self.put(FILES)
        self.reckon("bench", "-o", "old", *options, *arguments)
        self.put(edited(FILES, *DEARER))
        self.reckon("bench", "-o", "new", *options, *arguments)
        rows = totals(
            json.loads(self.reckon("gate", "old", "new", "--format", "json").stdout), "Ir"
        )
        fallen = [row for row in rows.values() if row["new"] < 0.99 * row["old"]]
        self.assertTrue(fallen)
        for row in fallen:
            self.assertEqual(row["verdict"], "unsure")
            self.assertIn("different numbers of rounds", row["cause"])

    @builds_much
    def test_new_and_missing_benchmarks_are_said(self):
        self.change(FILES, ("->Arg(2)", "->Arg(3)"))
        report = self.check(2, arguments=["--benchmark_filter=Measured"], measures=f"{EXACT},heap")
        self.assertEqual(names_with(report, "added"), {"BM_Measured/3"})
        self.assertEqual(names_with(report, "missing"), {"BM_Measured/2"})
        self.assertEqual(set(totals(report, WORK)), {"BM_Measured/1"})

    @needs_translator
    def test_thresholds_and_names_take_patterns(self):
        self.change(FILES, *DEARER)
        limits = ["--threshold", "*/2:count=30%"]
        report = self.check(1, "BM_Meas*", *limits)
        self.assertEqual(set(totals(report, "Ir")), {"BM_Measured/1", "BM_Measured/2"})
        self.assertEqual(names_with(report, "regressed"), {"BM_Measured/1"})

    @not_sanitized
    @needs_translator
    def test_the_example_fails_on_its_patch(self):
        shutil.copytree(ROOT / "examples/google-benchmark", self.folder, dirs_exist_ok=True)
        self.commit({})
        must("git", "apply", "slower.patch", cwd=self.folder)
        build = "cmake -B build && cmake --build build"
        report = self.verdict(
            1,
            "check",
            "main",
            "--measure",
            "count,heap",
            "--build",
            build,
            "--",
            "build/benchmarks",
        )
        self.assertEqual(
            names_with(report, "regressed"), {"BM_CountWords/100", "BM_CountWords/10000"}
        )


class InPlace(SuiteCase):
    def setUp(self):
        super().setUp()
        shutil.copy(built(), self.folder)

    def bench(self, *words, command=("./suite",)):
        return self.reckon("bench", "--measure", EXACT, *words, "--", *command)

    def test_a_filter_or_a_name_that_matches_nothing_is_an_error(self):
        result = self.bench("-o", "a", command=["./suite", "--benchmark_filter=Nothing"])
        self.assertEqual(result.returncode, 2)
        self.assertIn("runs no benchmark", result.stderr)
        result = self.bench("-o", "b", "Nothing*")
        self.assertEqual(result.returncode, 2)
        self.assertIn("there is no benchmark 'Nothing*'; choose from: BM_Measured/1", result.stderr)

    def test_shards_share_the_benchmarks_out(self):
        self.bench("-o", "old")
        for shard in ("1/2", "2/2"):
            self.assertEqual(self.bench("-o", "new", "--shard", shard).returncode, 0)
            if shard == "1/2":
                report = self.verdict(2, "gate", "new", "new")
                self.assertEqual(len(names_with(report, "missing")), len(ALL) // 2)
        self.assertEqual(set(totals(self.verdict(0, "gate", "old", "new"), WORK)), ALL)

    def test_a_renewed_baseline_loses_the_benchmarks_that_are_gone(self):
        self.bench("-o", "results", command=["true"])
        for pattern in ("Measured", "Measured/1"):
            self.environment["BENCHMARK_FILTER"] = pattern
            self.bench("-o", "results")
        report = self.verdict(0, "gate", "results", "results")
        self.assertEqual(set(totals(report, WORK)), {"true", "BM_Measured/1"})

    def test_the_benchmarks_are_found_without_tracing(self):
        self.bench("-o", "results", "--no-trace", "--runs", "1")
        self.assertEqual(set(totals(self.verdict(0, "gate", "results", "results"), WORK)), ALL)

    def rows_for(self, keys):
        self.write("reckon.ini", f"[suite]\nmeasures = {EXACT}\n{keys}\n")
        result = self.reckon("bench", "-o", "results")
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.verdict(0, "gate", "results", "results")

    def test_the_key_runner_names_a_harness_behind_a_shell(self):
        report = self.rows_for("runner = google-benchmark\ncommand = cd . && ./suite")
        self.assertEqual(set(totals(report, WORK)), ALL)

    def test_a_wrapper_needs_no_key(self):
        report = self.rows_for("command = nice ./suite --benchmark_filter=SetUp")
        self.assertEqual(set(totals(report, WORK)), {"BM_SetUp"})

    def test_the_key_runner_turns_detection_off(self):
        arguments = "--benchmark_filter=SetUp --benchmark_min_time=0"
        report = self.rows_for(f"runner = none\ncommand = ./suite {arguments}")
        self.assertEqual(set(totals(report, WORK)), {"suite"})

    @needs_translator
    def test_a_round_is_found_with_the_real_clock_too(self):
        report = self.rows_for("steady = off\nruns = 1\ncommand = ./suite --benchmark_filter=SetUp")
        self.assertAlmostEqual(totals(report, "Ir")["BM_SetUp"]["new"], 6000, delta=25)
        self.assertNotIn("virtual clock", report["notes"])

    def test_an_unknown_runner_is_refused(self):
        self.write("reckon.ini", "[suite]\nrunner = jmh\ncommand = ./suite\n")
        result = self.reckon("bench", "-o", "results")
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, "there is no runner 'jmh'; choose from: .*google-benchmark")
