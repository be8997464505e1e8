"""pytest-benchmark."""

from harness import judges_speed, needs_translator, source_path
from harness_suites import DEARER, NOISY, SuiteCase, names_with, totals
from repositories import without_translator

# The system's, which has the plug-in.
PYTEST = ["/usr/bin/python3", "-m", "pytest"]


class Pytest(SuiteCase):
    @needs_translator
    def test_one_round_is_judged_without_its_set_up(self):
        self.change({"benchmarks/test_work.py": source_path("benchmarks.py").read_text()}, *DEARER)
        options = ["--measure", "count", "--runs", "1"]
        report = self.verdict(1, "check", "HEAD", *options, "--", *PYTEST, "benchmarks")
        counts = totals(report, "Ir")
        self.assertEqual(set(counts), {"test_measured[a b]", "test_set_up"})
        self.assertEqual(names_with(report, "regressed"), {"test_measured[a b]"})
        row = counts["test_measured[a b]"]
        self.assertAlmostEqual(row["new"] / row["old"], 1.25, delta=0.02)
        self.assertAlmostEqual(counts["test_set_up"]["new"] / row["old"], 3000 / 2000, delta=0.1)

    @without_translator
    @judges_speed
    def test_the_time_and_memory_of_each_benchmark(self):
        source = source_path("benchmarks.py").read_text()
        self.change({"benchmarks/test_work.py": source}, ("(2000)", "(40000)"))
        options = [*NOISY, "--threshold", "heap=50%", "--threshold", "resident=50%"]
        options += ["--measure", "heap,time", "--runs", "4"]
        report = self.verdict(1, "check", "HEAD", *options, "--", *PYTEST, "benchmarks")
        self.assert_times(report, {"test_measured[a b]"}, {"test_set_up"})
