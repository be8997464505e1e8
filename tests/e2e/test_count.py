"""`reckon count` gives the counts that arithmetic, single steps and Cachegrind give."""

import os
from pathlib import Path

from counting import EVERYTHING, HAS_V3, HAS_V4, CountCase, spun
from harness import (
    RECKON,
    UNPRIVILEGED,
    Profile,
    compile_to,
    line_of,
    must,
    not_sanitized,
    program,
    run,
)
from random_code import random_program
from real_programs import COUNT_WORKLOADS as WORKLOADS
from versions import VersionCase, change, commented, edited, line_in

BY_HAND = {
    "_start": 10,
    "plain_loop": 3_000_002,
    "skipping_loop": 20_002,
    "calls": 1503,
    "leaf": 300,
    "popping_leaf": 300,
    "strings": 104 + 2 + 104 + 54 + 1,
    "old_loop": 73,
    "flags_across_blocks": 8,
    "system_calls": 102,
}


class ByHand(CountCase):
    def test_assembly(self):
        for linking in ("-static", "-static-pie"):
            with self.subTest(linking):
                profile = self.count(program("count_by_hand.S", "-nostdlib", linking), status=3)
                self.assertEqual(profile.costs("Ir"), BY_HAND)
                self.assertEqual(profile.costs("syscalls"), {"system_calls": 25, "_start": 1})
                self.assertEqual(profile.totals, {"Ir": sum(BY_HAND.values()), "syscalls": 26})
                self.assertEqual(profile.notes, "")
                lines = {row["line"]: row["self"]["Ir"] for row in profile.rows("--by", "line")}
                self.assertNotIn(line_of("count_by_hand.S", "skipped"), lines)
                self.assertEqual(lines[line_of("count_by_hand.S", "after the gap")], 5000)

    def test_eight_threads_however_linked(self):
        for linking in ("-pie", "-no-pie", "-static", "-static-pie"):
            with self.subTest(linking):
                profile = self.count(program("count_family.c", linking), "eight_threads")
                expected = [spun(10_000_000 + i) for i in range(8)]
                self.assertEqual(self.costs_by(profile, "thread", "spin"), expected)

    def test_many_brief_threads(self):
        profile = self.count(program("count_family.c"), "brief_threads")
        self.assertEqual(self.costs_by(profile, "thread", "spin"), [spun(10)] * 2000)

    def test_a_thread_that_spins_on_a_flag(self):
        profile = self.count(program("count_family.c"), "spinning_on_a_flag")
        self.assertEqual(self.costs_by(profile, "thread", "spin"), [spun(5_000_000)] * 2)
        self.assertEqual(profile.facts["depends_on_scheduling"], "yes")
        self.assertIn("3 threads ran", profile.notes)

    def test_a_family_of_processes_counts_nothing_twice(self):
        script = self.folder / "start"
        script.write_text(f"#!/bin/sh -e\n{program('count_family.c')} processes\n")
        script.chmod(0o755)
        profile = self.count(script, **UNPRIVILEGED)
        expected = [spun(rounds) for rounds in range(100, 800, 100)]
        self.assertEqual(self.costs_by(profile, "process", "spin"), expected)
        self.assertEqual(profile.notes, "")

    def test_an_exec_from_a_thread(self):
        profile = self.count(program("count_family.c"), "thread_that_executes")
        expected = [spun(300), spun(100) + spun(200)]
        self.assertEqual(self.costs_by(profile, "process", "spin"), expected)

    def test_a_killed_or_crashed_program_keeps_its_counts(self):
        for scene, status, stumbled in (("killed", 137, None), ("crashed", 139, 3)):
            profile = self.count(program("count_family.c"), scene, status=status, cwd=self.folder)
            costs = profile.costs("Ir")
            self.assertEqual((costs["spin"], costs.get("stumble")), (spun(1000), stumbled))
            self.assertEqual(profile.facts["incomplete"], "killed")

    @not_sanitized
    def test_signals_change_no_count(self):
        signals = program("count_signals.c", "-Wl,--no-as-needed,-lm")
        for scene, function, expected in (
            ("storm", "steady", 5 + 14 * 30_000_000 + 1),
            ("resumed_faults", "fill_pages", 2 + 4 * 4096 + 1 + 3),
            ("restarts", "read_byte", 4),
        ):
            for options in ([], EVERYTHING):
                with self.subTest(scene, options=options):
                    self.assertEqual(
                        self.record(options, signals, scene).costs("Ir")[function], expected
                    )

    def test_emptying_the_cache_changes_no_count(self):
        costs = self.count(program("count_code.c", "-zexecstack"), "without_end").costs("Ir")
        self.assertEqual(costs["spin"], 3000 * spun(100_000))
        self.assertEqual(costs["[unknown JIT]"], 30_000 * 92)

    def test_two_libraries_at_one_address(self):
        libraries = []
        for name, rounds in (("first", 1000), ("second", 3000)):
            source = self.folder / f"{name}.c"
            source.write_text(
                f'#include "{Path(__file__).parent.parent}/programs/count.h"\n'
                f"SPINNER({name});\nvoid run(double ms) {{ {name}({rounds}); }}\n"
            )
            must("gcc", "-shared", "-fPIC", source, "-o", source.with_suffix(".so"))
            libraries += [source.with_suffix(".so"), "0", "-"]
        profile = self.count(program("plugin_host.c"), *libraries)
        self.assertEqual(len(set(profile.result.stdout.split())), 1)
        costs = profile.costs("Ir")
        self.assertEqual((costs["first"], costs["second"]), (spun(1000), spun(3000)))

    def test_system_calls_are_compared(self):
        self.count(program("count_self.c"), "writes", "1").path.rename(self.folder / "old")
        self.count(program("count_self.c"), "writes", "10000")
        text = must(RECKON, "diff", self.folder / "old", self.output, "--metric", "syscalls")
        self.assertRegex(text, r"(?m)^\+9,999 ")


class RandomCode(CountCase):
    """Code near the cache, in the low 2 GB, far from both, or writable is translated apart."""

    PLACES = (
        ["-static", "-Wl,-Ttext-segment=0x554fe0000000"],
        ["-static"],
        ["-static", "-Wl,-Ttext-segment=0x100000000000"],
        ["-static", "-Wl,-N"],
    )

    def build(self, seed, sequences, flags):
        source = self.folder / "random.s"
        source.write_text(random_program(seed, sequences, HAS_V3))
        return compile_to(self.folder / "random", str(source), "-nostdlib", *flags)

    @not_sanitized
    def test_registers_flags_and_memory_are_as_alone(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                built = self.build(seed, 400, self.PLACES[seed % len(self.PLACES)])
                for options in ([], ["--stacks"], EVERYTHING):
                    profile = self.same_as_alone(built, options=options)
                    self.assertEqual(profile.facts["exit_status"], "0")

    def test_counts_equal_single_steps(self):
        for seed, flags in enumerate(self.PLACES, 100):
            with self.subTest(seed=seed):
                built = self.build(seed, 100, flags)
                steps = int(must(program("single_step.c"), built))
                for options in ([], EVERYTHING):
                    self.assertEqual(self.record(options, built).totals["Ir"], steps)


class Repeatability(CountCase):
    def test_every_run_is_the_same(self):
        for command in (
            ["sqlite3", ":memory:", "select hex(zeroblob(1000)) like '%1%'"],
            [program("count_self.c"), "clock_readings"],
        ):
            runs = [self.count(*command).costs("Ir") for _ in range(3)]
            self.assertEqual(runs, [runs[0]] * 3)

    def test_addresses_stay_put(self):
        plain = program("count_self.c")
        elsewhere = self.folder / ("x" * 100) / plain.name
        elsewhere.parent.mkdir()
        elsewhere.write_bytes(plain.read_bytes())
        elsewhere.chmod(0o755)
        crowded = os.environ | {f"VARIABLE_{i}": "v" * i for i in range(300)}
        refusing = [program("refuse.c"), "personality", "1"]
        first, *others = (
            self.count(plain, "addresses", **how).result.stdout
            for how in ({}, {"env": crowded}, {"launcher": refusing})
        )
        self.assertEqual(others, [first, first])
        moved = self.count(elsewhere, "addresses").result.stdout
        self.assertEqual(moved.split()[0], first.split()[0])

    def test_only_start_up_depends_on_the_environment(self):
        def outside_start_up(**how):
            rows = self.count(program("count_self.c"), "copying", **how).rows("--by", "module")
            return {r["module"]: r["self"] for r in rows if not r["module"].startswith("ld-")}

        crowded = os.environ | {f"VARIABLE_{i}": "v" * i for i in range(300)}
        self.assertEqual(outside_start_up(), outside_start_up(env=crowded))

    def test_levels(self):
        for level, is_here, features, routine in (
            ("x86-64-v2", True, "1 0 0", "sse"),
            ("x86-64-v3", HAS_V3, "1 1 0", "avx"),
            ("x86-64-v4", HAS_V4, "1 1 1", "evex"),
        ):
            with self.subTest(level):
                if not is_here:
                    self.assert_fails(run(RECKON, "count", "--cpu", level, "true"), 125, level)
                    continue
                profile = self.record(["--cpu", level], program("count_self.c"), "features")
                self.assertEqual(profile.result.stdout.strip(), features)
                self.assertEqual(profile.facts["cpu_level"], level)
                static = program("count_self.c", "-static")
                self.assertIn(
                    routine,
                    self.record(["--cpu", level], static, "copying").functions[0]["function"],
                )

    def test_diff_names_what_differs_besides_the_program(self):
        command = [program("count_self.c"), "copying"]
        old = self.count(*command).path.rename(self.folder / "old")
        masked = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.perturb=0:glibc.cpu.hwcaps=-AVX2"}
        for options, how, phrase in (
            (["--cpu", "x86-64-v2"], {}, "CPU level (native, then x86-64-v2)"),
            ([], {"env": masked}, "GLIBC_TUNABLES (none, then glibc.cpu.hwcaps=-AVX2)"),
        ):
            self.record(options, *command, **how)
            self.assertIn(phrase, must(RECKON, "diff", old, self.output, "--format", "json"))
        self.count(*command)
        self.assertNotIn("differ in", must(RECKON, "diff", old, self.output))


class AgainstCachegrind(CountCase):
    @not_sanitized
    def test_real_programs_are_within_one_percent(self):
        level = "x86-64-v3" if HAS_V3 else self.skipTest("Valgrind would show another processor")
        theirs = self.folder / "cachegrind.out"
        options = ["--cache-sim=no", "--vex-guest-chase=no", f"--cachegrind-out-file={theirs}"]
        for name in ("sqlite3", "xz", "containers"):
            with self.subTest(name):
                command = WORKLOADS[name](self.folder, 0.1)
                must("valgrind", "--tool=cachegrind", *options, *command)
                expected = Profile(theirs).totals["Ir"]
                counted = self.record(["--cpu", level], *command).totals["Ir"]
                self.assertAlmostEqual(counted, expected, delta=expected / 100)


HASHING = {
    "hash.h": """static inline unsigned mix(unsigned hash, unsigned value)
{
    hash ^= value;
    hash *= 16777619;
    return hash;
}
""",
    "main.c": """#include "hash.h"
volatile unsigned result;
__attribute__((noinline)) static unsigned hash_all(unsigned count)
{
    unsigned hash = 1;
    for (unsigned i = 0; i < count; i++)
        hash = mix(hash, i);
    return hash;
}
int main(int argc, char **argv)
{
    result = hash_all(100000 * argc);
}
""",
}


class Versions(VersionCase):
    def test_a_slower_line_of_an_inlined_header_comes_first(self):
        slower = commented(edited(HASHING, ("*= 16777619;", "= hash * 16777619 % 1000003;")))
        for name, files in (("old", HASHING), ("new", slower)):
            must(RECKON, "count", "-o", self.folder / f"{name}.reckon", self.build(name, files))
        diff = self.diff("old.reckon", "new.reckon")
        row = diff["rows"][0]
        self.assertEqual(
            (row["function"], row["line"], row["edited"]),
            ("mix", line_in(slower, "hash.h", "1000003"), True),
        )
        self.assertGreater(change(row, "Ir"), 0.8 * change(diff, "Ir"))
