"""A change in speed says what kind it is. Each edit has one cause, which any machine shows."""

from harness import needs_translator
from repositories import FIRST_LINE, SPEED, VerdictCase, rows_with, total

CYCLES = ("--measure", "cycles", "--runs", "1")
WALK = """static int cells[1 << 24]; long stride = @;
int main(void) { long at = 0;
    for (long i = 0; i < 1 << 24; i += 1024) *(volatile int *)&cells[i] = 0;
    for (long i = 0; i < 2000000; i++) at = (at + stride + cells[at]) & ((1 << 24) - 1);
    KEEP(at); }
"""
LOOP = """volatile long cell = 3;
int main(void) { unsigned long x = 1;
    for (long i = 0; i < 200000; i++) { x = x * 6364136223846793005 + 1; KEEP(x); @ } }
"""
BRANCH = '__asm__ volatile("test %0, %0; jz 1f; nop; 1:" : : "r"(x >> 63 & MASK));'


def kinds_of(row):
    return [reason["kind"] for reason in row["reasons"]]


@needs_translator
class Reasons(VerdictCase):
    def test_each_kind_of_cost_in_estimated_cycles(self):
        edits = {
            "instructions": ("SPIN(30)", "SPIN(40)"),
            "arithmetic": ("x += cell;", "x += x / cell;"),
            "branch": (BRANCH.replace("MASK", "(cell - 3)"), BRANCH.replace("MASK", "(cell - 2)")),
            "atomic": ("cell++;", "__sync_fetch_and_add(&cell, 1);"),
            "kernel": ("", "if (i % 64 == 0) getppid();"),
        }
        for kind, (old, new) in edits.items():
            with self.subTest(kind=kind):
                row = total(self.change(1, LOOP, old, new, *CYCLES), "cycles")
                self.assertEqual((row["verdict"], kinds_of(row)[0]), ("regressed", kind))
                self.assertGreater(row["reasons"][0]["share"], 0.6)
                self.assertEqual(row["lines"][0]["line"], FIRST_LINE + 2)

    def test_each_function_has_its_own_reasons(self):
        program = """volatile long cell; volatile int is_new = @;
__attribute__((noipa)) void adds(void) { if (is_new) __sync_fetch_and_add(&cell, 1); else cell++; }
__attribute__((noipa)) void spins(void) { SPIN(is_new ? 12 : 6) }
int main(void) { for (long i = 0; i < 200000; i++) { adds(); spins(); } }
"""
        rows = rows_with(self.change(1, program, "0", "1", *CYCLES), "regressed")
        kinds = {row["symbol"]: kinds_of(row)[0] for row in rows if row["symbol"]}
        self.assertEqual(kinds, {"adds": "atomic", "spins": "instructions"})

    def test_cycles_overrule_instructions(self):
        slow, quick = "x += x / cell;", "x += cell; SPIN(1) SPIN(1)"
        report = self.change(0, LOOP, slow, quick, *CYCLES)
        self.assertEqual(rows_with(report, "regressed"), [])
        self.assertEqual(total(report, "Ir")["verdict"], "moved")
        self.assertEqual(kinds_of(total(report, "cycles"))[0], "arithmetic")

    def test_the_same_loop_over_other_data_is_slower_for_its_cache_misses(self):
        report = self.change(1, WALK, "1", "100003", *SPEED)
        self.assertEqual(total(report, "Ir")["verdict"], "same")
        self.assertEqual(kinds_of(total(report, "wall_ns"))[0], "cache")
        self.assertRegex(self.text(), r"cache\s+misses")

    def test_a_sleep_is_waiting_and_needs_no_estimate(self):
        report = self.change(1, "int main(void) { usleep(@); }\n", "10000", "60000", *SPEED)
        self.assertEqual(total(report, "wall_ns")["reasons"], [{"kind": "waiting", "share": 1}])
        self.assertEqual(list(self.folder.glob(".git/reckon/new/p/simulated*")), [])
