"""`reckon heap` under the translator: the same figures, and those that only it can give."""

import test_heap_figures as figures
from counting import spun
from harness import compile_to, must, needs_translator, not_sanitized, program
from heap_harness import MB, MIB, HeapCase, cxx, snapshots_of


@needs_translator
class Calls(figures.Calls):
    always = ("--translate",)

    def test_the_programs_own_operators_stay_in_use(self):
        """Here they are hooked, so the size is the one that they were asked for."""
        profile = self.record([], cxx("heap_runtime.cpp", "-DOWN_OPERATORS"), "own_operators")
        self.assertEqual(profile.view("top", "--focus", "^main$")["totals"]["peak_bytes"], 1000)

    def test_the_own_functions_of_an_allocator_that_is_linked_in(self):
        for allocator, name in ("jemalloc", "jemalloc_pic"), ("tcmalloc", "tcmalloc_minimal"):
            with self.subTest(allocator):
                archive = must("gcc", f"-print-file-name=lib{name}.a").strip()
                self.assert_extensions(
                    allocator, "-no-pie", f"-Wl,--whole-archive,{archive},--no-whole-archive"
                )


@needs_translator
class Peaks(figures.Peaks):
    always = ("--translate",)


@needs_translator
class NamedFunctions(figures.NamedFunctions):
    always = ("--translate",)


@needs_translator
class OnlyTranslated(HeapCase):
    def test_a_static_program_needs_no_option(self):
        for linking in ("-static", "-static-pie"):
            with self.subTest(linking):
                profile = self.record([], program("heap_calls.c", linking), "each_function")
                self.assertEqual(
                    profile.costs("peak_bytes", "--focus", "^main$"), figures.FUNCTIONS
                )
                self.assertEqual((profile.notes, profile.totals["leaked_bytes"]), ("", 0))

    def test_nor_does_an_allocator_that_is_linked_in(self):
        archive = must("gcc", "-print-file-name=libjemalloc_pic.a").strip()
        built = cxx("heap_unseen.c", "-xc", "-Wl,-u,malloc", f"-Wl,{archive}")
        self.assertEqual(
            self.record([], built, "from_malloc").costs("peak_bytes")["from_malloc"], 64 * MIB
        )

    def test_a_family_behind_a_script(self):
        built = program("heap_family.c", "-static")
        profile = self.record(["--translate"], "sh", "-c", f"{built} fork; true")
        peaks = {row["self"]["peak_bytes"] // MB for row in profile.rows("--by", "process")}
        self.assertLessEqual({1, 2, 4}, peaks)

    def test_leaks(self):
        tidy = self.run_case("heap_runtime.cpp", "tidy", "--translate")
        self.assertEqual(tidy.totals["leaked_bytes"], 0)
        leaks = self.run_case("heap_runtime.cpp", "leaky", "--translate").costs("leaked_bytes")
        self.assertEqual((leaks["leaks_a_vector()"], leaks["leaks_a_copy()"]), (1024, 8))

    @not_sanitized
    def test_the_search_for_ignored_callers_ends_where_a_stack_was_cut(self):
        depth = 22
        bodies = ["free(malloc(8));", *(f"level{n}(); level{n}();" for n in range(depth))]
        source = self.folder / "ladder.c"
        source.write_text(
            "#include <stdlib.h>\n"
            + "".join(f"void level{n}(void) {{ {body} }}\n" for n, body in enumerate(bodies))
            + f"int main(void) {{ level{depth}(); }}\n"
        )
        built = compile_to(self.folder / "ladder", str(source), "-O0", "-fno-builtin")
        profile = self.record(["--translate", "--alloc-fn", "level*", "--ignore-fn", "none"], built)
        self.assertIn("[truncated]", profile.notes)
        self.assertEqual(profile.totals["allocations"], 1 << depth)

    def test_time_in_instructions(self):
        built = program("heap_stack.c", "-static")
        profile = self.record(["--time-unit", "i"], built)
        snapshots = snapshots_of(profile)
        peak = max(snapshots, key=lambda snapshot: snapshot["useful_bytes"])
        before = next(s for s in snapshots if s["useful_bytes"] == peak["useful_bytes"] - 2000)
        # The rest is malloc's own.
        self.assertAlmostEqual(peak["time"] - before["time"], spun(5_000_000) + 300, delta=300)
        self.recorder = "count"
        self.assertEqual(snapshots[-1]["time"], self.record([], built).totals["Ir"])

    def test_the_size_of_the_stack(self):
        snapshots = snapshots_of(self.record(["--stack-size"], program("heap_stack.c")))
        self.assertTrue(
            1000 * 1032 <= max(snapshot["stack_bytes"] for snapshot in snapshots) < 1000 * 1100
        )
        self.assertLess(snapshots[-1]["stack_bytes"], 4096)
