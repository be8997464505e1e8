"""The gate on a processor that has no translator, and results that come from another processor."""

import json
import re
import shutil

from harness import PROCESSOR, RECKON, SLOWDOWN, must, new_folder, run
from repositories import (
    FIRST_LINE,
    ONCE,
    PRELUDE,
    LoopCase,
    VerdictCase,
    blamed,
    looping,
    total,
    without_translator,
)

NOTE = "instructions are not counted on this processor"
OTHER = "aarch64" if PROCESSOR == "x86_64" else "x86_64"
# A shorter run would be sampled several times.
SHORT, LONG = "210000", "700000"
SLEEPER = "int main(void) { usleep(@); }\n"


def rewrite_origins(folder, **keys):
    for path in folder.rglob("result.json"):
        result = json.loads(path.read_text())
        path.write_text(json.dumps(result | {"origin": result["origin"] | keys}))


@without_translator
class Measures(VerdictCase):
    def test_time_and_memory_are_the_defaults_and_one_note_says_so(self):
        sections = "[a]\ncommand = ./p\n[b]\ncommand = true\nmeasures = time\nruns = 2\n"
        self.put({"reckon.ini": f"build = {self.build}\n{sections}"})
        self.commit({"p.c": PRELUDE + SLEEPER.replace("@", SHORT)})
        self.put({"p.c": PRELUDE + SLEEPER.replace("@", LONG)})
        result = self.reckon("check", "HEAD")
        self.assertEqual((result.returncode, (result.stdout + result.stderr).count(NOTE)), (1, 1))
        self.assertRegex(result.stdout, rf"^a: \d+% more time, from p.c:{FIRST_LINE}: waiting\n")
        report = self.verdict(1, "gate", ".git/reckon/old", ".git/reckon/new")
        metrics = {row["metric"] for row in report["rows"]}
        self.assertEqual(metrics, {"wall_ns", "peak_bytes", "resident_bytes"})

    def test_a_suite_that_names_counts_is_judged_by_time(self):
        keys = "measures = cycles\nruns = 1\nlimit.count = 5\nthreshold.D1mr = 2%\n"
        self.put({"reckon.ini": keys + "count_options = --cache\n"})
        report = self.change(1, SLEEPER, SHORT, LONG)
        self.assertEqual([row["metric"] for row in report["rows"]], ["wall_ns"])
        self.assertIn(f"Ir has a limit, which is not checked on {PROCESSOR}", report["notes"])
        self.assertIn(f"D1mr has a threshold, which is not checked on {PROCESSOR}", report["notes"])
        self.change(2, SLEEPER, "1", "2", "--threshold", "time=off")

    def test_saved_results_have_lines(self):
        for name, length in ("old", SHORT), ("new", LONG):
            self.commit({"p.c": PRELUDE + SLEEPER.replace("@", length), ".gitignore": "p\n???/\n"})
            words = ["-o", name, "--measure", "count", "--build", self.build, "--", "./p"]
            self.assertEqual(self.reckon("bench", *words).stderr.count(NOTE), 1)
        self.assertEqual(blamed(self.verdict(1, "gate", "old", "new")), {("p.c", FIRST_LINE)})

    def test_the_memory_of_a_static_program(self):
        self.build += " -static"
        program = "int main(void) {\n    KEEP(memset(malloc(@), 1, @)); }\n"
        report = self.change(1, program, "1 << 20", "21 << 20", "--measure", "heap", "--runs", "2")
        row = total(report, "resident_bytes")
        self.assertAlmostEqual(row["new"] - row["old"], 20 << 20, delta=1 << 20)
        self.assertIn(("p.c", FIRST_LINE + 1), blamed(report))

    def test_a_history_finds_a_step_in_time(self):
        lengths = [SHORT, f"{SHORT} + 1", LONG, f"{LONG} + 1"]
        commits = [self.commit({"p.c": PRELUDE + SLEEPER.replace("@", n)}) for n in lengths]
        words = [
            "--threshold",
            "time=100%",
            "--measure",
            "count",
            "--build",
            self.build,
            "--",
            "./p",
        ]
        result = self.reckon("history", "--quick", "--format", "json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(len(report["steps"]), 1, report)
        step = report["steps"][0]
        self.assertEqual((step["commit"], step["metric"]), (commits[2], "wall_ns"))
        self.assertEqual((step["checked"], step["lines"][0]["line"]), (True, FIRST_LINE))
        self.assertEqual(sum(NOTE in note for note in report["notes"]), 1)


# work() does a third more if it does not start at a boundary, as if that had slowed it down.
PLACED = """__asm__(".text; .balign 128; gap: .skip {gap}");
volatile long rounds = {rounds};
__attribute__((noipa)) void work(void) {{ SPIN(rounds + ((long)work % 128 ? rounds / 3 : 0)) }}
int main(void) {{ work(); {more} }}
"""


def placed(gap=128, percent=100, more=""):
    rounds = percent * (500_000 if SLOWDOWN == 1 else 250_000)
    return {"p.c": PRELUDE + PLACED.format(gap=gap, rounds=rounds, more=more)}


@without_translator
class Placement(LoopCase):
    def setUp(self):
        super().setUp()
        self.cache = new_folder()
        self.environment["XDG_CACHE_HOME"] = str(self.cache)
        self.commit(placed())

    def clock(self, status, files, compiler="cc", revision="HEAD"):
        self.put(files)
        words = ["--measure", "time", "--build", f"{compiler} -O1 -g p.c -o p", "--", "./p"]
        self.report = self.verdict(status, "check", revision, *words)
        return total(self.report, "wall_ns")

    def test_what_is_gone_in_another_layout_passes_and_what_remains_fails(self):
        row = self.clock(0, placed(gap=160))
        self.assertEqual((row["verdict"], row["reasons"][0]["kind"]), ("moved", "placement"))
        self.verdict(0, "gate", ".git/reckon/old", ".git/reckon/new")
        # The kept build is still the plain one.
        (kept,) = self.cache.glob("reckon/builds/*/new/files/**/p")
        self.assertEqual(int(re.search(r"(\w+) T work", must("nm", kept))[1], 16) % 128, 32)
        self.clock(1, placed(gap=160, percent=115))
        self.assertIn(("p.c", FIRST_LINE + 2), blamed(self.report))

    def test_without_another_layout_there_is_no_verdict_unless_a_caller_has_changed(self):
        unwrapped = shutil.which("cc")
        self.assertEqual(self.clock(2, placed(gap=160), unwrapped)["verdict"], "unsure")
        self.assertIn("code that has moved, and is the same", self.report["notes"])
        self.clock(1, placed(gap=256, more="rounds /= 3; work();"), unwrapped)


class OtherProcessors(LoopCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": looping(1000), ".gitignore": "p\n"})

    def bench(self, *words):
        folder = new_folder()
        result = self.reckon("bench", "-o", folder, *words, "--build", self.build, "--", "./p")
        self.assertEqual(result.returncode, 0, result.stderr)
        return folder

    def test_the_note_belongs_to_the_results_and_processors_are_never_compared(self):
        here = self.bench("--measure", "time", "--runs", "2")
        there = shutil.copytree(here, new_folder() / "results")
        rewrite_origins(here, cannot_count=False)
        rewrite_origins(there, architecture=OTHER, cannot_count=True)
        self.assertNotIn(NOTE, self.verdict(0, "gate", here, here)["notes"])
        self.assertIn(f"on {OTHER}: {NOTE}", self.verdict(0, "gate", there, there)["notes"])
        self.assert_refused(self.verdict(2, "gate", there, here), OTHER, PROCESSOR)

    def test_a_history_leaves_out_the_figures_of_another_processor(self):
        self.bench("--save", *ONCE)
        words = ["history", "--stored", "--format", "json", *ONCE, "--", "./p"]
        self.assertEqual(json.loads(self.reckon(*words).stdout)["commits"][0]["status"], "measured")
        # The kernel then names the 32-bit kin of the processor.
        if run("setarch", "linux32", "true").returncode:
            self.skipTest("this processor has no 32-bit personality")
        result = run("setarch", "linux32", RECKON, *words, cwd=self.folder)
        self.assert_fails(result, 2, "the store has none of them")
        self.assertIn(f"also has figures from {PROCESSOR}", json.loads(result.stdout)["notes"][0])
