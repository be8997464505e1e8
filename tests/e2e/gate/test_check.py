"""What `reckon check` makes of a change."""

import re
import subprocess

from harness import (
    HAS_TRANSLATOR,
    PROCESSOR,
    RECKON,
    ROOT,
    needs_translator,
    new_folder,
)
from repositories import (
    BIGGER,
    BUILD,
    EXACT,
    GATED,
    ONCE,
    SLOWER,
    SPARE_LINE,
    RepositoryCase,
    blamed,
    git,
    rows_with,
    total,
)
from versions import commented, edited, line_in

RENAME = ("steady_work", "constant_work")
NOP_BYTES = 4 if PROCESSOR == "aarch64" else 1
COUNT = ("--measure", "count")
HEAP = ("--measure", "heap", "--runs", "1")


class Blame(RepositoryCase):
    def setUp(self):
        super().setUp()
        self.commit(GATED)

    @needs_translator
    def test_a_slower_line_and_a_larger_block_among_comments_and_a_rename(self):
        files = self.put(self.with_comments(edited(GATED, SLOWER, BIGGER, RENAME)))
        report = self.check(1, "--measure", "count,heap")
        lines = [line_in(files, "gated.c", new) for _, new in (SLOWER, BIGGER)]
        self.assertEqual(blamed(report), {("gated.c", line) for line in lines})
        self.assertEqual(total(report, "Ir")["lines"][0]["new"]["Ir"], 2 * 1250000 + 1)
        heap = total(report, "peak_bytes")
        self.assertEqual((heap["old"], heap["new"]), (1008000, 2000000))
        self.assertNotIn("constant_work", str(report))
        text = self.reckon("gate", ".git/reckon/old", ".git/reckon/new").stdout
        self.assertRegex(
            text,
            rf"gated: 4\.9% more instructions, from gated.c:{lines[0]}; "
            rf"peak heap 992,000 bytes higher, from gated.c:{lines[1]}\n",
        )

    @staticmethod
    def with_comments(files):
        macros, mark, rest = files["gated.c"].partition("static char from")
        return {"gated.c": macros + commented({"": mark + rest})[""]}

    def test_comments_and_a_rename_alone_pass(self):
        self.put(self.with_comments(edited(GATED, RENAME)))
        report = self.check(0, "--measure", f"{EXACT},heap,size", "--runs", "2")
        self.assertEqual({row["verdict"] for row in report["rows"]}, {"same"})
        exact = [row for row in report["rows"] if row["metric"] != "resident_bytes"]
        self.assertEqual({row["new"] - row["old"] for row in exact}, {0})
        self.assertEqual("waiting are outside the count" in report["notes"], HAS_TRANSLATOR)

    def test_an_edited_call_is_named_beside_the_line_that_it_costs(self):
        files = self.edit(("hold(1000000)", "hold(3000000)"))
        (line,) = total(self.check(1, *HEAP), "peak_bytes")["lines"]
        call = line_in(files, "gated.c", "hold(3000000)")
        self.assertEqual((line["edited"], line["edited_call"]["line"]), (False, call))
        text = self.reckon("gate", ".git/reckon/old", ".git/reckon/new").stdout
        self.assertIn(f"from gated.c:{line['line']}, through the edit at gated.c:{call}\n", text)
        self.assertIn("now: hold(3000000);", text)

    def test_a_file_on_standard_input_goes_to_every_run(self):
        words = ["--runs", "2", "--measure", EXACT, "--", "grep", "-q", "needle"]
        with self.write("input", "needle\n").open() as file:
            self.verdict(0, "check", "HEAD", *words, stdin=file)
        piped = self.reckon("check", "HEAD", *words, input="needle\n")
        self.assertEqual(piped.returncode, 2)
        self.assertIn("does not get this standard input", piped.stderr)

    @needs_translator
    def test_an_added_memcpy_is_its_callers(self):
        copy = "for (int i = 0; i < 200; i++) { memcpy(to, from, copied); KEEP(to); }"
        files = self.edit((SPARE_LINE, copy))
        report = self.check(1, *COUNT)
        self.assertEqual(blamed(report), {("gated.c", line_in(files, "gated.c", copy))})
        self.assertEqual({row["symbol"] for row in rows_with(report, "regressed")}, {None, "main"})

    @needs_translator
    def test_many_small_writes(self):
        writes = 'for (int i = 0; i < 1000; i++) KEEP(write(1, "x", 1));'
        files = self.edit((SPARE_LINE, writes))
        report = self.check(1, *COUNT)
        calls = total(report, "syscalls")
        self.assertEqual((calls["verdict"], calls["new"] - calls["old"]), ("regressed", 1000))
        self.assertEqual(blamed(report), {("gated.c", line_in(files, "gated.c", writes))})

    def test_a_sleep_shows_only_in_time(self):
        files = self.edit((SPARE_LINE, "usleep(100000);"))
        self.check(0, *ONCE)
        report = self.check(1, "--measure", "time")
        self.assertIn(("gated.c", line_in(files, "gated.c", "usleep(100000)")), blamed(report))

    @needs_translator
    def test_an_improvement_passes_and_work_that_moves_is_no_regression(self):
        self.edit(("SPIN(1000000)", "SPIN(500000)"))
        self.assertEqual(total(self.check(0, *COUNT), "Ir")["verdict"], "improved")
        self.edit(("SPIN(1000000)", "SPIN(2000000)"), ("SPIN(4000000)", "SPIN(3000000)"))
        moved = rows_with(self.check(0, *COUNT), "moved")
        self.assertEqual({row["symbol"] for row in moved}, {"small_work", "steady_work"})

    @needs_translator
    def test_a_symbol_fails_below_the_benchmarks_threshold(self):
        self.edit(("SPIN(1000000)", "SPIN(1160000)"), ("SPIN(4000000)", "SPIN(3930000)"))
        self.check(1, *COUNT, "--threshold", "symbol=off")
        regressed = rows_with(self.check(1, *COUNT, "--threshold", "count=2%"), "regressed")
        self.assertEqual([row["symbol"] for row in regressed], ["small_work"])
        self.check(0, *COUNT, "--threshold", "count=5%")

    def test_code_size(self):
        self.edit(
            (
                "KEEP(from);",
                f'__asm__ volatile(".rept 4096 / {NOP_BYTES}; nop; .endr"); KEEP(from);',
            )
        )
        report = self.check(1, "--measure", "size")
        (line,) = total(report, "size_bytes")["lines"]
        self.assertEqual(line["function"], "small_work")
        self.assertEqual(line["new"]["size_bytes"] - line["old"]["size_bytes"], 4096)

    def test_growth_beside_a_larger_process(self):
        files = self.edit(("hold(1000000)", "hold(1500000)"))
        report = self.check(1, *HEAP, arguments=["family"])
        self.assertEqual(total(report, "peak_bytes")["verdict"], "same")
        self.assertEqual(blamed(report), {("gated.c", line_in(files, "gated.c", "malloc(size)"))})

    def test_an_unseen_allocator_never_passes_as_nothing(self):
        self.edit(("64 << 20", "96 << 20"))
        report = self.check(1, *HEAP, arguments=["arena"])
        heap = total(report, "peak_bytes")
        self.assertAlmostEqual(heap["new"] - heap["old"], 32 << 20, delta=1 << 16)
        self.assertIn("all the pages", report["notes"])


@needs_translator
class Noise(RepositoryCase):
    def setUp(self):
        super().setUp()
        self.commit(GATED)

    def test_a_drift_is_no_regression(self):
        report = self.check(0, *COUNT, arguments=["drift", new_folder() / "runs"])
        self.assertEqual(rows_with(report, "improved"), [])
        self.assertIn("Ir is unstable", report["notes"])

    def test_a_random_count_is_called_unstable_and_still_shows_a_large_change(self):
        self.edit(("SPIN(1000000)", "SPIN(9000000)"))
        report = self.check(1, *COUNT, "--runs", "10", arguments=["random"])
        self.assertRegex(report["notes"], r"Ir is unstable, with a spread of [\d.]+%")

    def test_threads_are_marked(self):
        limits = ["--threshold", "count=1000000%", "--threshold", "syscalls=off", "--runs", "2"]
        report = self.check(0, *COUNT, *limits, arguments=["spin"])
        self.assertIn("depends on scheduling", report["notes"])


@needs_translator
class History(RepositoryCase):
    def creep(self, steps):
        """Each commit adds 0.9%."""
        work = (("SPIN(4000000)", f"SPIN({4000000 + 45000 * step})") for step in range(steps + 1))
        return [self.commit(edited(GATED, replacement)) for replacement in work]

    def test_a_pinned_baseline_catches_slow_drift(self):
        first, *_ = self.creep(10)
        self.check(0, *COUNT, revision="HEAD~1")
        self.check(1, *COUNT, revision=first)
        self.commit({"README": "A second push.\n"})
        self.check(1, *COUNT, revision=first)

    def test_git_bisect_finds_the_commit(self):
        commits = self.creep(5)
        git(self.folder, "bisect", "start", "HEAD", commits[0])
        check = f"{RECKON} check -q {commits[0]} --measure count --build '{BUILD}' -- ./gated"
        script = check + "; s=$?; exit $((s == 2 ? 125 : s))"
        git(self.folder, "bisect", "run", "sh", "-c", script)
        self.assertEqual(git(self.folder, "rev-parse", "refs/bisect/bad"), commits[2])


class Demo(RepositoryCase):
    def test_it_blames_the_two_lines(self):
        (self.folder / "reckon").symlink_to(RECKON)
        script = ROOT / "scripts/demo"
        text = subprocess.check_output([script, self.folder], text=True, stderr=subprocess.STDOUT)
        self.assertRegex(text, r"(?m)^index: .*992,000 bytes higher, from index.cpp:11")
        if HAS_TRANSLATOR:
            self.assertIn("now: hash = (hash ^ (letter | 0x20))", text)
        hinted = re.findall(r"\.git/reckon/\S+", text[text.index("or try:") :])
        self.assertEqual([(self.folder / "demo" / path).exists() for path in hinted], [True] * 3)
