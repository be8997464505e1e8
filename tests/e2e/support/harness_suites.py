"""Checks of suites that use a benchmark harness, whose benchmarks do work of a known size."""

import unittest

from cachegrind_files import PEERS
from harness import source_path
from repositories import RepositoryCase, rows_with
from versions import edited, line_in

# The benchmark `measured` gets a quarter dearer, and all set-up three times.
DEARER = (("(2000)", "(2500)"), ("(50000)", "(150000)"))

# Without the translator only the clock shows it, so there it becomes twenty times as dear.
FAR_DEARER = (("(2000)", "(40000)"), ("(50000)", "(150000)"))
NOISY = ("--threshold", "time=300%")


def flags_for_current_releases():
    folder = PEERS.parent / "harnesses"
    if not folder.exists():
        raise unittest.SkipTest(f"there is no {folder}; scripts/peers installs it")
    return f"-isystem {folder}/include -L{folder}/lib -Wl,-rpath,{folder}/lib"


def sources(*names):
    return {name: source_path(name).read_text() for name in names}


def totals(report, metric):
    """Each benchmark's row for this metric, by its name."""
    rows = [row for row in report["rows"] if row["metric"] == metric and not row["symbol"]]
    return {row["benchmark"]: row for row in rows}


def names_with(report, verdict):
    return {row["benchmark"] for row in rows_with(report, verdict)}


class SuiteCase(RepositoryCase):
    def change(self, files, *replacements):
        self.commit(files)
        return self.put(edited(files, *replacements))

    def assert_counts(self, report, expected, overhead=25):
        """`expected` has the old and new instructions of each benchmark's work. Its calls and the
        harness's loop add a few."""
        counts = totals(report, "Ir")
        self.assertEqual(set(counts), set(expected))
        for name, (old, new) in expected.items():
            with self.subTest(name):
                self.assertGreaterEqual(counts[name]["old"], old)
                self.assertLess(counts[name]["old"], old + overhead)
                self.assertAlmostEqual(
                    counts[name]["new"] - counts[name]["old"], new - old, delta=2
                )
                self.assertEqual(counts[name]["verdict"], "regressed" if new > old else "same")

    def assert_times(self, report, dearer, others, has_memory=True):
        """For FAR_DEARER, under a threshold that leaves room for any noise."""
        times = totals(report, "wall_ns")
        self.assertEqual(set(times), dearer | others)
        self.assertEqual(names_with(report, "regressed"), dearer)
        self.assertEqual(set(totals(report, "resident_bytes")), set(times) if has_memory else set())
        self.assertEqual(report["notes"].count("instructions are not counted"), 1)

    def assert_blames(self, row, files, name, marker):
        line = row["lines"][0]
        self.assertEqual(
            (line["file"].rsplit("/")[-1], line["line"]),
            (name.rsplit("/")[-1], line_in(files, name, marker)),
        )
