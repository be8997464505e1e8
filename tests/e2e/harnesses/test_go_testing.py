"""The benchmarks of Go's package testing."""

from harness import HAS_TRANSLATOR, needs_translator
from harness_suites import DEARER, FAR_DEARER, SuiteCase, names_with, sources, totals
from repositories import builds_much, without_translator

FILES = {"go.mod": "module example.invalid/work\n\ngo 1.18\n"} | sources("work_test.go")
MEASURED = {"BenchmarkMeasured/size-1", "BenchmarkMeasured/other"}


class Go(SuiteCase):
    @needs_translator
    def test_one_round_is_judged_without_set_up_or_pauses(self):
        files = self.change(FILES, *DEARER, ("128", "256"))
        options = ["--runs", "2", "--threshold", "time=1000%"]
        report = self.verdict(1, "check", "HEAD", *options, "--", "go", "test", "-bench=.", "./...")
        self.assertEqual(names_with(report, "regressed"), MEASURED | {"BenchmarkAllocate"})
        counts = totals(report, "Ir")
        for name in MEASURED:
            self.assertAlmostEqual(counts[name]["new"] / counts[name]["old"], 1.25, delta=0.005)
        for name in ("BenchmarkSetUp", "BenchmarkTimedSetUp", "BenchmarkPaused"):
            ratio = counts[name]["new"] / counts["BenchmarkMeasured/other"]["old"]
            self.assertAlmostEqual(ratio, 3000 / 2000, delta=0.01)
        allocated = totals(report, "allocated_bytes")["BenchmarkAllocate"]
        self.assertAlmostEqual(allocated["old"], 128, delta=0.5)
        self.assertAlmostEqual(allocated["new"], 256, delta=0.5)
        self.assert_blames(allocated, files, "work_test.go", "make(")
        self.assertEqual(set(totals(report, "wall_ns")), set(counts))

    @builds_much
    def test_the_users_filter_holds(self):
        self.change(FILES, *(DEARER if HAS_TRANSLATOR else FAR_DEARER))
        command = ["--measure", "count", "--", "go", "test"]
        report = self.verdict(1, "check", "HEAD", *command, "-bench", "Measured/size")
        self.assertEqual(names_with(report, "regressed"), {"BenchmarkMeasured/size-1"})
        self.assertEqual(len({row["benchmark"] for row in report["rows"]}), 1)
        report = self.verdict(2, "check", "HEAD", *command, "-bench", "Nothing")
        self.assertIn("runs no benchmark", report["rows"][0]["cause"])

    @without_translator
    def test_the_resident_memory_of_each_benchmark(self):
        larger = "kept = make([]byte, 30<<20); for i := range kept { kept[i] = 1 }"
        files = self.change(FILES, ("kept = make([]byte, 128)", larger))
        command = ["--", "go", "test", "-bench=Allocate|Paused"]
        report = self.verdict(1, "check", "HEAD", "--measure", "heap", *command)
        self.assertEqual(names_with(report, "regressed"), {"BenchmarkAllocate"})
        row = totals(report, "resident_bytes")["BenchmarkAllocate"]
        self.assertAlmostEqual(row["new"] - row["old"], 30 << 20, delta=4 << 20)
        self.assert_blames(row, files, "work_test.go", "30<<20")
