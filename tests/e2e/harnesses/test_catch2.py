"""Catch2's benchmarks."""

from pathlib import Path

from harness import HAS_TRANSLATOR, judges_speed, must, new_folder, not_sanitized
from harness_suites import (
    DEARER,
    FAR_DEARER,
    NOISY,
    SuiteCase,
    flags_for_current_releases,
    sources,
    totals,
)
from versions import edited

BUILD = "g++ -O2 -g catch.cpp -o suite"


@judges_speed
class Catch2(SuiteCase):
    def assert_one_round_is_judged(self, build):
        """`bench` spares the runs that confirm a change, each of which calibrates for a second."""
        files = self.put(sources("catch.cpp", "rounds.h"))
        self.commit({".gitignore": "/suite\n/old\n/new\n"})
        options = ["--runs", "1", "--build", build, "--", "./suite"]
        self.reckon("bench", "-o", "old", "--measure", "count", *options)
        files = self.put(edited(files, *DEARER))
        result = self.reckon("bench", "-o", "new", "--measure", "count,time", *options)
        self.assertRegex(result.stderr, r"set-up: [\d,.]+ instructions, [\d.]+ [nu]s time")
        report = self.verdict(1, "gate", "old", "new")
        expected = {"measured <int>": (4000, 5000), "lazy": (6000, 6000), "set-up": (6000, 6000)}
        self.assert_counts(report, expected)
        self.assert_blames(totals(report, "Ir")["measured <int>"], files, "rounds.h", "(2500)")

    def assert_time_is_judged(self, build):
        files = self.change(sources("catch.cpp", "rounds.h"), *FAR_DEARER)
        report = self.verdict(
            1,
            "check",
            "HEAD",
            *NOISY,
            "--measure",
            "heap,time",
            "--runs",
            "4",
            "--build",
            build,
            "--",
            "./suite",
        )
        self.assert_times(report, {"measured <int>"}, {"lazy", "set-up"}, has_memory=False)
        self.assertIn("memory is not judged", report["notes"])
        self.assert_blames(
            totals(report, "wall_ns")["measured <int>"], files, "rounds.h", "(40000)"
        )

    def assert_judged(self, build):
        if HAS_TRANSLATOR:
            self.assert_one_round_is_judged(build)
        else:
            self.assert_time_is_judged(build)

    @not_sanitized
    def test_the_systems_release(self):
        if Path("/usr/include/catch2/catch_test_macros.hpp").exists():
            self.assert_judged(f"{BUILD} -lCatch2Main -lCatch2")
            return
        # Version 2 is one header, whose main part takes long to compile.
        main = new_folder() / "main.o"
        macros = ["-DCATCH_CONFIG_MAIN", "-DCATCH_CONFIG_ENABLE_BENCHMARKING"]
        must(
            "g++", *macros, "-x", "c++", "-c", "-", "-o", main, input="#include <catch2/catch.hpp>"
        )
        self.assert_judged(f"{BUILD} {main}")

    def test_a_current_release(self):
        flags = flags_for_current_releases()
        self.assert_judged(f"{BUILD} {flags} -lCatch2Main -lCatch2")
