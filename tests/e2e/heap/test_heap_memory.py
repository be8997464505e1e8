"""`reckon heap`: the timeline, resident size, memory that it cannot see, and --pages."""

import itertools
import unittest

from harness import HAS_TRANSLATOR, PAGE_SIZE, RECKON, must, needs_translator, program, run
from heap_harness import MB, MIB, NOT_SEEN, HeapCase, cxx, snapshots_of

OWNERS = ("base", "early", "large", "small")
ENGINES = [(), ("--translate",)] if HAS_TRANSLATOR else [()]
ADVICE = "--translate" if HAS_TRANSLATOR else "only on x86-64"


class Timeline(HeapCase):
    def test_by_bytes_it_repeats_and_is_bounded(self):
        exports = set()
        for _ in range(3):
            profile = self.run_case("heap_calls.c", "long_run", "--time-unit", "B")
            exports.add(must(RECKON, "convert", profile.path, "--to", "massif", "-o", "-"))
        self.assertEqual(len(exports), 1)
        times = [snapshot["time"] for snapshot in snapshots_of(profile)]
        self.assertEqual(times[-1], 3_000_000 * 200)
        self.assertLess(len(times), 170)
        self.assertLess(max(b - a for a, b in itertools.pairwise(times)), times[-1] / 30)

    def test_a_short_run_has_every_step(self):
        profile = self.run_case("heap_calls.c", "resized", "--time-unit", "B")
        steps = [(s["time"], s["useful_bytes"], s["overhead_bytes"]) for s in snapshots_of(profile)]
        # glibc's chunks for these have 1,024 and 3,008 bytes.
        self.assertEqual(steps, [(0, 0, 0), (1001, 1001, 23), (5002, 3000, 8), (8002, 0, 0)])

    def test_pauses_show_what_was_held_during_them(self):
        snapshots = snapshots_of(self.run_case("heap_calls.c", "plateau"))
        held_ms = {0: 0, 8 * MB: 0, 10 * MB: 0}
        for snapshot, following in itertools.pairwise(snapshots):
            held_ms[snapshot["useful_bytes"]] += following["time"] - snapshot["time"]
        self.assertGreaterEqual(min(held_ms[0], held_ms[8 * MB]), 149)

    @staticmethod
    def owners(profile, snapshot):
        rows = profile.view("timeline", "--snapshot", snapshot)["owners"]
        return {row["function"]: row["bytes"] for row in rows if row["function"] in OWNERS}

    def plateaus(self, profile, least_ms):
        """What each owner held, in MiB, in each state that lasted so long."""
        found = []
        rows = snapshots_of(profile)
        for _, run_of_rows in itertools.groupby(
            itertools.pairwise(rows), key=lambda pair: pair[0]["useful_bytes"]
        ):
            pairs = list(run_of_rows)
            if (
                pairs[-1][1]["time"] - pairs[0][0]["time"] < least_ms
                or not pairs[0][0]["useful_bytes"]
            ):
                continue
            first, last = (
                self.owners(profile, pair[0]["snapshot"]) for pair in (pairs[0], pairs[-1])
            )
            self.assertEqual(first, last)
            found.append({name: size // MIB for name, size in first.items()})
        return found

    def test_each_plateau_has_its_owners_also_the_last(self):
        expected = [
            {"base": 1},
            {"base": 1, "early": 40},
            {"base": 1},
            {"base": 1, "large": 35, "small": 15},
            {"base": 1, "small": 15},
        ]
        for case, *options in (
            *(("plateaus", *options) for options in ENGINES),
            ("plateaus_then_killed",),
            ("plateaus", "--pages"),
        ):
            with self.subTest(case=case, options=options):
                status = 137 if "killed" in case else 0
                profile = self.run_case("heap_phases.c", case, *options, status=status)
                found = self.plateaus(profile, 50)
                # A busy machine can make a plateau of any state on the way.
                rest = iter(found)
                self.assertTrue(all(held in rest for held in expected), found)
                self.assertEqual(found[-1], expected[-1])

    def test_owners_that_take_turns_are_all_told_apart(self):
        profile = self.run_case("heap_phases.c", "turns")
        names = [
            profile.view("timeline", "--snapshot", row["snapshot"])["owners"][0]["function"]
            for before, row in itertools.pairwise(snapshots_of(profile))
            if row["useful_bytes"] > before["useful_bytes"]
        ]
        self.assertEqual(names, ["early", "large"] * 20)

    def test_an_owner_keeps_its_size_however_many_stacks_lead_to_it(self):
        for options in ENGINES:
            profile = self.run_case("heap_phases.c", "many_stacks", *options)
            rows = [row for row in snapshots_of(profile) if row["useful_bytes"]]
            held = [row for row in rows if row["useful_bytes"] == 4096 * 1000 + MIB]
            for row in held[0], held[-1]:
                owners = profile.view("timeline", "--snapshot", row["snapshot"])["owners"]
                self.assertEqual(
                    {owner["function"]: owner["bytes"] for owner in owners},
                    {"branch": 4096 * 1000, "base": MIB},
                )
            for row in [row for row in rows if row["useful_bytes"] <= 4096 * 1000][::10]:
                [owner] = profile.view("timeline", "--snapshot", row["snapshot"])["owners"]
                self.assertEqual(
                    (owner["function"], owner["bytes"]), ("branch", row["useful_bytes"])
                )
        text = must(RECKON, "timeline", profile.path, "--snapshot", held[0]["snapshot"])
        self.assertRegex(text, r"Self +in use +Total")
        self.assertIn("all owner lines are exact", text)

    def test_a_forked_child_starts_at_the_fork(self):
        rows = snapshots_of(self.run_case("heap_phases.c", "late_child"))
        first = next(row for row in rows if row["useful_bytes"])
        self.assertEqual(first["useful_bytes"], 40 * MIB)
        self.assertGreaterEqual(first["time"], 299)

    def test_ms_print_opens_the_export(self):
        profile = self.run_case("heap_calls.c", "brief_peak")
        export = self.folder / "massif.out"
        must(RECKON, "convert", profile.path, "--to", "massif", "-o", export)
        report = must("ms_print", export)
        self.assertRegex(report, r"\(10,000,000B\) 0x\w+: spike \(.*heap_calls.c:\d+\)")
        self.assertEqual(must(RECKON, "ms_print", export), report)


class Resident(HeapCase):
    def resident_mb(self, case):
        self.profile = self.run_case("heap_unseen.c", case)
        self.assertIn("peak resident", self.profile.result.stderr)
        return int(self.profile.facts["resident_bytes"]) / MB

    def test_untouched_memory_is_heap_but_not_resident(self):
        self.assertLess(self.resident_mb("untouched"), 5)
        self.assertEqual((self.profile.totals["peak_bytes"], self.profile.notes), (100 * MB, ""))

    def test_a_mapped_file_is_resident_but_not_heap(self):
        self.assertAlmostEqual(self.resident_mb("mapped_file"), 102, delta=3)
        self.assertEqual(self.profile.totals["peak_bytes"], 0)
        self.assertIn("mapped files", self.profile.notes)

    def test_static_data_is_not_taken_for_an_allocator(self):
        self.assertAlmostEqual(self.resident_mb("static_data"), 42, delta=3)
        self.assertIn("static data up to 38.", self.profile.notes)
        self.assertNotIn("incomplete", self.profile.facts)

    def test_a_fragmented_heap_stays_resident_without_the_profilers_own_memory(self):
        # Chunks of 112 bytes. The agent's table for them has 14 MB.
        self.assertAlmostEqual(self.resident_mb("fragmented"), 58, delta=3)
        self.assertEqual(snapshots_of(self.profile)[-1]["useful_bytes"], 5000 * 100)
        self.assertGreater(snapshots_of(self.profile)[-1]["resident_bytes"], 50 * MB)


class Unseen(HeapCase):
    def assert_not_seen(self, profile, reason):
        self.assertEqual(profile.facts["incomplete"], NOT_SEEN)
        self.assertRegex(profile.notes, f"{NOT_SEEN}.*{reason}.*--pages")
        self.assertNotRegex(profile.result.stderr, r"(?m)^0 (B )?peak heap over")

    def test_a_static_program_that_another_starts(self):
        built = program("heap_unseen.c", "-static")
        self.assert_not_seen(
            self.record([], "env", built, "from_malloc"), f"linked statically.*{ADVICE}"
        )
        pages = self.record(["--pages"], built, "from_malloc")
        self.assertEqual(pages.costs("peak_bytes")["from_malloc"], 64 * MIB + PAGE_SIZE)

    def test_an_allocator_that_is_linked_into_a_later_program(self):
        archive = must("gcc", "-print-file-name=libjemalloc_pic.a").strip()
        built = cxx("heap_unseen.c", "-xc", "-Wl,-u,malloc", f"-Wl,{archive}")
        self.assert_not_seen(self.record([], "env", built, "from_malloc"), "malloc of its own")

    def test_a_stripped_static_program(self):
        built = program("heap_unseen.c", "-static", "-s")
        self.assert_not_seen(self.record([], built, "from_malloc"), "linked statically")

    def test_an_arena_from_mmap(self):
        self.assert_not_seen(self.run_case("heap_unseen.c", "from_arena"), "arena")

    @needs_translator
    def test_nor_does_the_translator_see_those_two(self):
        built = program("heap_unseen.c", "-static", "-s")
        self.assert_not_seen(self.record(["--translate"], built, "from_malloc"), "no symbol")
        self.assert_not_seen(
            self.run_case("heap_unseen.c", "from_arena", "--translate"), "resident"
        )

    @unittest.skipIf(HAS_TRANSLATOR, "this processor has the translator")
    def test_without_the_translator_what_needs_it_is_explained(self):
        hidden = ("-Wl,-u,malloc", "-l:libjemalloc_pic.a", "-Wl,--exclude-libs=ALL")
        for built, reason in (
            (program("heap_calls.c", "-static"), "linked statically"),
            (cxx("heap_unseen.c", "-xc", *hidden), "malloc of its own"),
        ):
            with self.subTest(reason):
                profile = self.record([], built, "untouched" if "own" in reason else "resized")
                self.assert_not_seen(profile, f"{reason}.*{ADVICE}")
        self.output.unlink()
        for option, instead in (
            ("--translate", "--pages"),
            ("--time-unit=i", "--time-unit B"),
            ("--stack-size", "--resident"),
        ):
            result = run(RECKON, "heap", option, "true", cwd=self.folder)
            self.assert_fails(result, 125, option.replace("=", " "), "only on x86-64", instead)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_program_that_allocates_nothing(self):
        profile = self.record([], "true")
        self.assertIn("no allocation", profile.notes)
        self.assertNotIn("incomplete", profile.facts)


class Pages(HeapCase):
    def assert_is_pages_of(self, mapped, size):
        """A program's first malloc also moves the break, by about 132 KiB."""
        self.assertTrue(
            size <= mapped < size + 142_000 + 2 * PAGE_SIZE and mapped % PAGE_SIZE == 0, mapped
        )

    def test_mapping_remapping_and_the_break(self):
        profile = self.run_case("heap_unseen.c", "pages", "--pages")
        self.assertEqual(
            profile.costs("peak_bytes", "--focus", "^main$"),
            {"mapped": 4 * MIB, "remaps_to_twenty": 20 * MIB, "moves_the_break": 3 * MIB},
        )
        self.assertLessEqual({"[program image]", "[libc.so.6]"}, set(profile.costs("peak_bytes")))

    def test_named_functions(self):
        options = ["--pages", "--alloc-fn", "mapped", "--ignore-fn", "moves_the_break"]
        costs = self.run_case("heap_unseen.c", "pages", *options).costs(
            "peak_bytes", "--focus", "^main$"
        )
        self.assertEqual(costs, {"maps_ten": 4 * MIB, "remaps_to_twenty": 20 * MIB})

    def test_processes_and_threads_are_followed(self):
        for how in ("fork", "posix_spawn"):
            costs = self.run_case("heap_family.c", how, "--pages").costs("allocated_bytes")
            for name, size in {"in_parent": MB, "in_exec": 4 * MB}.items():
                self.assert_is_pages_of(costs[name], size)
        for _ in range(10):
            self.assertEqual(
                self.record(["--pages"], cxx("stress.cpp")).result.stdout, "finished\n"
            )

    def test_ignored_signals_fail_no_wait_and_prolong_none(self):
        self.record(["--pages"], program("epoll_loop.c"), "timeout")

    def test_a_kill_keeps_the_profile(self):
        profile = self.run_case("heap_calls.c", "killed", "--pages", status=137)
        pages = MB // PAGE_SIZE + 1
        self.assert_is_pages_of(
            profile.costs("peak_bytes")["fifty_megabytes"], 50 * pages * PAGE_SIZE
        )

    def test_a_refusal_of_ptrace_is_explained(self):
        # LeakSanitizer needs ptrace too.
        launcher = ["env", "ASAN_OPTIONS=detect_leaks=0", program("refuse.c"), "ptrace", 1]
        self.assert_fails(
            run(*launcher, RECKON, "heap", "--pages", "true", cwd=self.folder), 125, "needs ptrace"
        )
