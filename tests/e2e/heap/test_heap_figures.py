"""`reckon heap` on programs whose figures are known, and beside Massif."""

import collections
import re
import shutil
import subprocess

from harness import RECKON, line_of, must, new_folder, only_on, program, source_path
from heap_harness import MB, METRICS, HeapCase, cxx, snapshots_of

FUNCTIONS = {
    "by_malloc": 1001,
    "by_calloc": 1002,
    "by_realloc": 1003,
    "by_reallocarray": 1004,
    "by_posix_memalign": 1005,
    "by_memalign": 1006,
    "by_valloc": 1007,
    "by_aligned_alloc": 1024,
    "by_strdup": 8,
}
FORMS = [
    "plain",
    "array",
    "sized",
    "sized_array",
    "quiet",
    "quiet_array",
    "aligned",
    "aligned_array",
    "aligned_sized",
    "aligned_sized_array",
    "aligned_quiet",
    "aligned_quiet_array",
]
ALLOCATORS = {"glibc": [], "jemalloc": ["-ljemalloc"], "tcmalloc": ["-ltcmalloc_minimal"]}
# What heap_extensions.c asks for: peak, bytes, calls and leaked bytes.
EXTENSIONS = {
    "jemalloc": [1000, 1211, 5, 1000],
    "tcmalloc": [101_000, 111_111, 6, 1000],
    "mimalloc": [101_000, 111_111, 6, 1000],
}


def linked_with(allocator):
    return ["-Wl,--no-as-needed", *ALLOCATORS.get(allocator, [f"-l{allocator}"])]


class Calls(HeapCase):
    def test_each_function_counts_once_and_a_failed_call_not_at_all(self):
        for allocator in ALLOCATORS:
            with self.subTest(allocator):
                built = program("heap_calls.c", *linked_with(allocator))
                profile = self.record([], built, "each_function")
                for metric in METRICS[:3]:
                    costs = profile.costs(metric, "--focus", "^main$")
                    counts = dict.fromkeys(FUNCTIONS, 1)
                    self.assertEqual(costs, counts if metric == "allocations" else FUNCTIONS)
                self.assertEqual(profile.costs("leaked_bytes", "--focus", "^main$"), {})

    def test_each_form_of_new_and_delete(self):
        sizes = {f"{form}()": size for size, form in enumerate(FORMS, 101)} | {"by_malloc()": 8}
        for allocator in ALLOCATORS:
            with self.subTest(allocator):
                built = cxx("heap_runtime.cpp", *linked_with(allocator))
                profile = self.record([], built, "each_form")
                filters = ("--focus", "^main$", "--ignore", "fail_to_allocate")
                self.assertEqual(profile.costs("allocated_bytes", *filters), sizes)
                for metric in ("allocations", "temporary_allocations"):
                    once = dict.fromkeys([*sizes, "empty()"], 1)
                    self.assertEqual(profile.costs(metric, *filters), once)

    def test_what_a_new_handler_frees_is_gone(self):
        profile = self.run_case("heap_runtime.cpp", "frees_in_handler")
        self.assertEqual(profile.costs("peak_bytes")["frees_in_handler()"], MB)
        self.assertEqual(profile.totals["leaked_bytes"], 0)

    def test_the_programs_own_operators_stay_in_use(self):
        profile = self.record([], cxx("heap_runtime.cpp", "-DOWN_OPERATORS"), "own_operators")
        totals = profile.view("top", "--focus", "^main$")["totals"]
        self.assertEqual([totals[metric] for metric in METRICS], [1016, 1016, 1, 0, 1])

    def test_jemallocs_own_functions_count_and_are_absent_without_it(self):
        self.assertEqual(self.run_case("heap_runtime.cpp", "extensions").result.stdout, "absent\n")
        for binding in ("now", "lazy"):
            built = cxx("heap_runtime.cpp", *linked_with("jemalloc"), f"-Wl,-z,{binding}")
            totals = self.record([], built, "extensions").view("top", "--focus", "^main$")["totals"]
            self.assertEqual([totals[metric] for metric in METRICS], [5000, 6300, 3, 0, 3])

    def assert_extensions(self, allocator, *flags):
        built = cxx("heap_extensions.c", "-xc", f"-D{allocator}", *flags)
        totals = self.record([], built, "calls").view("top", "--focus", "^calls$")["totals"]
        self.assertEqual([totals[metric] for metric in METRICS[:4]], EXTENSIONS[allocator])

    def test_each_allocators_own_functions(self):
        for allocator in EXTENSIONS:
            with self.subTest(allocator):
                self.assert_extensions(allocator, *linked_with(allocator))

    def test_and_where_malloc_is_still_the_c_librarys(self):
        self.assert_extensions("mimalloc", "-Wl,--no-as-needed", "-lc", "-lmimalloc")

    def test_rust(self):
        built = new_folder() / "heap_owner"
        must("rustc", "-O", "-g", source_path("heap_owner.rs"), "-o", built)
        profile = self.record([], built)
        self.assertEqual(profile.costs("leaked_bytes", "--leaf"), {})
        rows = profile.rows("--by", "line")
        for row, size in zip(rows[:2], (3 * MB, 2 * MB), strict=True):
            line = line_of("heap_owner.rs", f"{size:,} bytes")
            self.assertEqual((row["line"], row["self"]["peak_bytes"]), (line, size))

    def test_realloc_replaces_the_old_block_at_once(self):
        profile = self.run_case("heap_calls.c", "resized")
        self.assert_totals(profile, 3000, 4001, 2, 0, 2)
        self.assertEqual(profile.costs("peak_bytes"), {"grow": 3000})

    @only_on("aarch64")
    def test_a_block_is_the_same_whatever_tag_its_pointer_has(self):
        profile = self.run_case("heap_calls.c", "with_tags")
        self.assert_totals(profile, 2 * MB, 1001 + 995_000 + 2 * MB, 3, 0, 0)

    def test_random_calls_from_random_stacks(self):
        builds = [(), ("-fno-omit-frame-pointer",), ("-O0", "-no-pie")]
        for seed, (flags, threads) in enumerate((f, t) for f in builds for t in (1, 3)):
            with self.subTest(flags=flags, threads=threads):
                profile = self.record([], program("heap_model.c", *flags), seed, threads)
                lines = map(str.split, profile.result.stdout.splitlines())
                expected = {stack: list(map(int, values)) for stack, *values in lines}
                found = collections.defaultdict(lambda: [0] * 5)
                path = []
                for row in profile.view("tree", "--focus=^change$", "--metric=allocations")["rows"]:
                    path[row["depth"] :] = [row["function"]]
                    for i, metric in enumerate(METRICS if row["self"]["allocations"] else ()):
                        found["".join(path[path.index("change") + 1 :])][i] += row["self"][metric]
                self.assertEqual(found, expected)

    def test_each_path_through_a_recursion_keeps_its_own_stack(self):
        expected = {path: path * (20 if path >= 128 else 10) for path in range(1, 256)}
        digits = {"visit": "", "main": "1", "left": "0", "right": "1"}
        for flag in "-fomit-frame-pointer", "-fno-omit-frame-pointer", "-DVARYING_FRAMES":
            with self.subTest(flag):
                profile = self.record([], program("heap_paths.c", flag))
                profile.metric = "allocated_bytes"
                found = {
                    int("".join(digits[name] for name in stack[stack.index("main") :]), 2): size
                    for stack, size in profile.stacks("--metric", profile.metric).items()
                }
                self.assertEqual(found, expected)


class Peaks(HeapCase):
    def test_a_peak_of_one_instant(self):
        for unit in ("ms", "B"):
            profile = self.run_case("heap_calls.c", "brief_peak", "--time-unit", unit)
            self.assert_totals(profile, 10_005_000, 30_005_000, 200_002, 0, 200_001)
            self.assertEqual(profile.costs("peak_bytes"), {"spike": 10 * MB, "small_site": 5000})
            sizes = [snapshot["useful_bytes"] for snapshot in snapshots_of(profile)]
            self.assertEqual((max(sizes), sizes[-1]), (10_005_000, 0))

    def test_a_peak_at_the_exit_with_a_small_site(self):
        profile = self.run_case("heap_calls.c", "peak_at_exit")
        for metric in ("peak_bytes", "leaked_bytes"):
            self.assertEqual(profile.costs(metric), {"large_site": 995_000, "small_site": 5000})
        self.assertIn(
            f"heap_calls.c:{line_of('heap_calls.c', 'malloc(995000)')}", profile.result.stderr
        )

    def test_threads_that_free_each_others_blocks(self):
        profile = self.run_case("heap_threads.c", "exchange")
        (row,) = profile.rows("--focus", "^fill$", "-n", 1)
        self.assertEqual(
            [row["self"][metric] for metric in METRICS[:4]], [404_000, 80_004_000, 800_000, 0]
        )
        rows = profile.rows("--by", "thread")[:4]
        self.assertEqual(
            [(r["thread"], r["self"]["peak_bytes"]) for r in rows], [("filler", 101_000)] * 4
        )

    def test_thousands_of_threads(self):
        profile = self.run_case("heap_threads.c", "many_threads")
        self.assertEqual(profile.costs("allocated_bytes")["brief"], 3000 * 77)
        self.assertEqual(profile.totals["leaked_bytes"], 0)


class Leaks(HeapCase):
    def test_what_only_the_runtimes_hold_is_no_leak(self):
        for case in ("tidy", "tidy_but_abrupt"):
            profile = self.run_case("heap_runtime.cpp", case)
            self.assertGreater(profile.totals["allocations"], 20)
            self.assertEqual(profile.costs("leaked_bytes", "--leaf"), {})

    def test_nor_what_a_runtime_that_is_linked_in_keeps(self):
        profile = self.record([], cxx("heap_runtime.cpp", "-static-libstdc++"), "each_form")
        self.assertGreater(profile.totals["peak_bytes"], 70_000)
        self.assertEqual(profile.totals["leaked_bytes"], 0)

    def test_what_the_runtimes_hand_over_is_one(self):
        profile = self.run_case("heap_runtime.cpp", "leaky")
        leaks = profile.costs("leaked_bytes")
        self.assertGreater(leaks.pop("leaks_a_stream()"), 200)
        self.assertEqual(leaks, {"leaks_a_vector()": 1024, "leaks_a_copy()": 8})
        row = profile.rows("--by", "line", "--metric", "leaked_bytes")[0]
        self.assertEqual(row["line"], line_of("heap_runtime.cpp", "The leaked vector"))


class NamedFunctions(HeapCase):
    def peaks(self, *options):
        return self.run_case("heap_calls.c", "wrapped", *options).costs("peak_bytes")

    def test_wrappers_charge_their_callers(self):
        self.assertEqual(self.peaks(), {"wrapper": 9_001_000})
        self.assertEqual(self.peaks("--alloc-fn", "wrapper"), {"cache": 9 * MB, "wrapped": 1000})
        self.assertEqual(
            self.peaks("--alloc-fn=*wrapper", "--alloc-fn=cache"), {"wrapped": 9_001_000}
        )

    def test_the_summary_suggests_what_looks_like_a_wrapper(self):
        summary = self.run_case("heap_calls.c", "each_function").result.stderr
        self.assertIn("--alloc-fn by_aligned_alloc", summary)
        self.assertNotIn("--alloc-fn by_memalign", summary)

    def test_ignoring_moves_the_peak(self):
        peaks = self.peaks("--alloc-fn", "wrapper", "--ignore-fn", "cache")
        self.assertEqual(peaks, {"outer_wrapper": 20_000, "wrapped": 1000})

    def test_a_resized_block_stays_counted_or_ignored(self):
        profile = self.run_case("heap_calls.c", "resized_by_others", "--ignore-fn", "grow")
        self.assertEqual(profile.costs("peak_bytes"), {"by_malloc": 1001, "small_site": 5000})
        self.assert_totals(profile, 6001, 6001, 2, 0, 1)

    def test_an_ignored_block_stays_so_in_forked_children(self):
        profile = self.run_case("heap_calls.c", "resized_after_forks", "--ignore-fn", "grow")
        self.assertEqual(profile.costs("allocated_bytes"), {"by_malloc": 1001, "regrow": 2 * MB})

    def test_a_name_that_changes_nothing_is_pointed_out(self):
        profile = self.run_case("heap_calls.c", "wrapped", "--ignore-fn", "cache")
        self.assertEqual(profile.totals["peak_bytes"], 9_001_000)
        self.assertIn("--ignore-fn cache changed nothing", profile.notes)

    def test_names_reach_through_the_standard_library(self):
        profile = self.run_case("heap_runtime.cpp", "leaky", "--ignore-fn", "leaks_a_vector")
        self.assertEqual(set(profile.costs("leaked_bytes")), {"leaks_a_stream()", "leaks_a_copy()"})


def peak_stacks(text):
    """The bytes of each stack from main inwards in a massif.out's peak. A call is known by the end
    of its address, which is the same wherever its module is loaded."""
    tree = text.partition("heap_tree=peak\n")[2].partition("#-")[0]
    stacks = collections.Counter()
    path = []
    for indent, children, size, label in re.findall(r"^( *)n(\d+): (\d+) (.*)$", tree, re.M):
        path[len(indent) :] = [label.partition(":")[0][-3:]]
        is_below_main = "(below main)" in label or "__libc_start_call_main" in label
        if children == "0" and int(size):
            calls = [call for i, call in enumerate(path[1:], 1) if call != path[i - 1]]
            stacks[tuple(calls[:-1] if is_below_main else calls)] += int(size)
    return stacks


class BesideMassif(HeapCase):
    def test_real_programs_have_the_same_peak_from_the_same_stacks(self):
        sql = (
            "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
            "WHERE i < 5000) SELECT i, hex(i) FROM n; CREATE INDEX by_i ON t(i)"
        )
        for command in (["sqlite3", ":memory:", sql], ["objdump", "-d", shutil.which("sort")]):
            with self.subTest(command[0]):
                theirs = self.folder / "massif.out"
                exact = ["--peak-inaccuracy=0", "--threshold=0", "--depth=200"]
                how = {"stdin": subprocess.DEVNULL}
                must(
                    "valgrind",
                    "--tool=massif",
                    *exact,
                    f"--massif-out-file={theirs}",
                    *command,
                    **how,
                )
                profile = self.record([], *command, **how)
                ours = must(RECKON, "convert", profile.path, "--to=massif", "--threshold=0", "-o-")
                expected = peak_stacks(theirs.read_text())
                self.assertGreater(len(expected), 20)
                self.assertEqual(profile.totals["peak_bytes"], expected.total())
                self.assertEqual(peak_stacks(ours), expected)
