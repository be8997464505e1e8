"""Criterion and libtest, under cargo."""

from pathlib import Path

from harness import (
    judges_speed,
    needs_translator,
    not_sanitized,
    source_path,
)
from harness_suites import DEARER, FAR_DEARER, NOISY, SuiteCase, totals
from repositories import without_translator

MANIFEST = """[package]
name = "work"
version = "0.1.0"
edition = "2021"

# Only the benchmarks need to be quick, and the harness then compiles sooner.
[profile.bench.package."*"]
opt-level = 0
"""
CRITERION = """
[dev-dependencies]
criterion = "*"

[[bench]]
name = "suite"
harness = false
"""
SYSTEM_CRATES = """[source.crates-io]
replace-with = "system"

[source.system]
directory = "/usr/share/cargo/registry"
"""


def crate(harness, manifest=""):
    return {
        "Cargo.toml": MANIFEST + manifest,
        ".cargo/config.toml": SYSTEM_CRATES,
        ".gitignore": "/target\nCargo.lock\n",
        "src/lib.rs": source_path("work.rs").read_text(),
        "benches/suite.rs": source_path(harness).read_text(),
    }


class Rust(SuiteCase):
    @needs_translator
    def test_libtest(self):
        files = self.change(crate("libtest.rs"), *DEARER)
        self.environment["RUSTC_BOOTSTRAP"] = "1"
        report = self.verdict(1, "check", "HEAD", "--measure", "count", "--", "cargo", "bench")
        self.assert_counts(report, {"measured": (4000, 5000), "set_up": (6000, 6000)})
        self.assert_blames(totals(report, "Ir")["measured"], files, "src/lib.rs", "asm!")

    @not_sanitized
    @needs_translator
    def test_criterion(self):
        # `bench` builds the harness once, where a check would build it twice.
        files = self.put(crate("criterion.rs", CRITERION))
        for name in ("old", "new"):
            options = ["-o", f"target/{name}", "--measure", "count"]
            result = self.reckon("bench", *options, "--", "cargo", "bench", timeout=600)
            self.assertEqual(result.returncode, 0, result.stderr)
            files = self.change(files, *DEARER) if name == "old" else files
        report = self.verdict(1, "gate", "target/old", "target/new")
        expected = dict.fromkeys(("lazy", "set-up/each", "set-up/all"), (6000, 6000))
        self.assert_counts(report, expected | {"measured": (4000, 5000)}, overhead=60)
        self.assert_blames(totals(report, "Ir")["measured"], files, "src/lib.rs", "asm!")

        options = ["-o", "target/timed", "--measure", "time", "--runs", "1", "measured"]
        result = self.reckon("bench", *options, "--", "cargo", "bench")
        self.assertRegex(result.stderr, r"measured  measured: [\d.]+ [nu]s time")
        self.assertFalse((self.folder / "target/criterion").exists())

    @without_translator
    @judges_speed
    def test_the_time_and_memory_of_each_benchmark_of_libtest(self):
        self.change(crate("libtest.rs"), *FAR_DEARER)
        self.environment["RUSTC_BOOTSTRAP"] = "1"
        options = [*NOISY, "--measure", "heap,time", "--runs", "4"]
        report = self.verdict(1, "check", "HEAD", *options, "--", "cargo", "bench")
        self.assert_times(report, {"measured"}, {"set_up"})
        self.assertEqual(
            Path(totals(report, "wall_ns")["measured"]["lines"][0]["file"]).name, "lib.rs"
        )

    @without_translator
    @judges_speed
    def test_the_time_and_memory_of_each_benchmark_of_criterion(self):
        files = self.put(crate("criterion.rs", CRITERION))
        for name in ("old", "new"):
            options = [
                "-o",
                f"target/{name}",
                "--measure",
                "heap,time",
                "--runs",
                "3",
                "measured",
                "lazy",
            ]
            result = self.reckon("bench", *options, "--", "cargo", "bench", timeout=600)
            self.assertEqual(result.returncode, 0, result.stderr)
            files = self.change(files, *FAR_DEARER) if name == "old" else files
        report = self.verdict(1, "gate", "target/old", "target/new", *NOISY)
        self.assert_times(report, {"measured"}, {"lazy"})
