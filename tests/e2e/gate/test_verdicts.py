"""One verdict on speed and one on memory. Changes in time are large enough for any machine."""

import json
import re
import sys

from harness import HAS_TRANSLATOR, SLOWDOWN, judges_speed, must, needs_translator, new_folder
from repositories import (
    FIRST_LINE,
    PRELUDE,
    SPEED,
    LoopCase,
    VerdictCase,
    looping,
    rows_with,
    total,
)

# About a twentieth of a second, or a tenth in an emulator.
ROUNDS = 100_000_000 if SLOWDOWN == 1 else 25_000_000


class Speed(VerdictCase):
    @needs_translator
    def test_a_sleep_fails_although_it_saves_instructions_and_its_removal_passes(self):
        busy, asleep = "SPIN(2000000)", "SPIN(1000000) usleep(40000);"
        report = self.change(1, "int main(void) { @ }\n", busy, asleep, *SPEED)
        clock = total(report, "wall_ns")
        self.assertGreater(clock["new"] - clock["old"], 35e6)
        self.assertEqual((clock["verdict"], total(report, "Ir")["verdict"]), ("regressed", "moved"))
        self.assertRegex(
            self.text(),
            rf"^p: .* more time, from .* fewer instructions, from p.c:{FIRST_LINE}: waiting\n",
        )
        report = self.change(0, "int main(void) { @ }\n", asleep, busy, *SPEED)
        self.assertEqual(rows_with(report, "regressed"), [])
        self.assertRegex(self.text(), r"^p: [\d.]+% less time, from [\d.]+% more instructions")
        self.verdict(1, "check", "HEAD", "--measure", "count", "--build", self.build, "--", "./p")

    @needs_translator
    def test_the_count_decides_where_the_clock_shows_nothing(self):
        program = "int main(void) { usleep(50000); SPIN(@) }\n"
        self.change(1, program, "1000000", "1030000", *SPEED, "--threshold", "time=50%")
        self.assertRegex(self.text(), r"^p: 2\.\d% more instructions, from p.c")

    def test_work_that_left_its_thread_is_blamed_on_the_edit(self):
        """Each line takes as long as before, over all threads."""
        program = """static void *work(void *none) { usleep(150000); return none; }
int main(void) {
    @
}
"""
        at_once = "pthread_t t; pthread_create(&t, 0, work, 0); work(0); pthread_join(t, 0);"
        self.change(1, program, at_once, "work(0); work(0);", *SPEED)
        self.assertRegex(self.text(), rf"^p: .* more time, .*p.c:{FIRST_LINE + 2}: waiting\n")

    @judges_speed
    def test_waiting_for_a_processor_is_not_counted(self):
        """Both sides share a processor, so the time on the wall is twice their own."""
        self.change(
            0, "int main(void) { SPIN(100000000) } /* @ */\n", "a", "b", "--measure", "time"
        )
        runs = json.loads((self.folder / ".git/reckon/new/p/result.json").read_text())
        times = runs["measures"]["time"]
        ratios = [wall / cpu for wall, cpu in zip(times["wall_ns"], times["cpu_ns"], strict=True)]
        self.assertAlmostEqual(min(ratios), 1, delta=0.2)

    def test_the_same_program_is_never_slower(self):
        """It sleeps on the new side only, as if the machine had been slow just then."""
        program = 'int main(void) { usleep(strstr(getenv("PWD"), "/new/") ? 30000 : 0); } /* @ */\n'
        report = self.change(0, program, "a", "b")
        self.assertIn("same code", total(report, "wall_ns")["cause"])
        self.assertRegex(self.text(), r"^\s*No change in .*\np .*both sides ran the same code\)\n")

    def test_the_lines_share_out_the_time_of_the_timed_runs(self):
        """The sampled run seems to come from a machine that is five times faster."""
        self.change(1, "int main(void) { SPIN(@) }\n", f"{ROUNDS}", f"{3 * ROUNDS}", *SPEED)
        path = self.folder / ".git/reckon/new/p/result.json"
        result = json.loads(path.read_text())
        times = result["measures"]["time"]
        for key in "wall_ns", "cpu_ns":
            times[key] = [5 * value for value in times[key]]
        path.write_text(json.dumps(result))
        clock = total(self.verdict(1, "gate", ".git/reckon/old", ".git/reckon/new"), "wall_ns")
        self.assertAlmostEqual(clock["lines"][0]["new"]["cpu_ns"] / clock["new"], 1, delta=0.2)

    @needs_translator
    def test_nothing_that_stayed_in_place_is_placement(self):
        """One chain of dependent divisions takes the place of 64."""
        program = """volatile long step = @; static volatile double cells[64];
int main(void) { long by = step;
    for (long i = 0; i < 8000000; i++) cells[i * by & 63] = 3 / (cells[i * by & 63] + 1); }
"""
        report = self.change(1, program, "1", "64", *SPEED)
        self.assertEqual(total(report, "Ir")["verdict"], "same")
        # The estimate does not follow a chain through memory whose address varies.
        self.assertEqual(total(report, "wall_ns")["reasons"], [])
        self.assertRegex(self.text(), r"estimated\s+cycles\s+do\s+not\s+explain\s+it")

    def test_a_function_has_the_same_digest_wherever_it_lies(self):
        def digests(gap, operation, flags):
            program = f"""#include <assert.h>
__asm__(".text; .skip {gap}");{chr(10) * gap}
long table[9]; volatile long rounds = {1000 if HAS_TRANSLATOR else ROUNDS // 10};
__attribute__((noipa)) void work(void) {{
    for (long i = 0; i < rounds; i++) {{ assert(i >= 0); table[i & 7] {operation} i; }} }}
int main(void) {{ work(); }}
"""
            self.put({"p.c": program})
            folder = new_folder()
            build = f"cc -O2 {flags} p.c -o p"
            measure = "count,time" if HAS_TRANSLATOR else "time"
            self.reckon(
                "bench",
                "-o",
                folder,
                "--measure",
                measure,
                "--runs",
                "2",
                "--build",
                build,
                "--",
                "./p",
            )
            code = json.loads((folder / "p/result.json").read_text())["code"]
            symbols = must("nm", self.folder / "p")
            return code["p+" + re.search(r"0*(\w+) T work", symbols)[1]]

        for flags in "-pie", "-fno-pie -no-pie":
            first = digests(4, "+=", flags)
            self.assertEqual(digests(5000, "+=", flags), first)
            self.assertNotEqual(digests(4, "^=", flags), first)

    @needs_translator
    def test_a_built_program_beside_a_driver(self):
        self.commit({"p.c": looping(400), "run.sh": "awk 'BEGIN { while (i++ < 500000); }'\n./p\n"})
        self.put({"p.c": looping(500)})
        (row,) = rows_with(self.compare(1, "sh", "run.sh"), "regressed")
        self.assertEqual(row["symbol"], "process p")
        self.assertAlmostEqual(row["new"] - row["old"], 200000, delta=10)

    @needs_translator
    def test_what_nobody_could_notice_passes_unless_it_is_asked_for(self):
        program = "int main(void) { SPIN(100000) KEEP(malloc(1000)); @ }\n"
        more = 'for (int i = 0; i < 5; i++) fputs("step\\n", stderr); KEEP(malloc(270));'
        self.change(0, program, "", more, "--measure", "count,heap")
        limits = ["--threshold", "syscalls=10%", "--threshold", "heap=3%"]
        report = self.change(1, program, "", more, "--measure", "count,heap", *limits)
        growth = {r["metric"]: r["new"] - r["old"] for r in rows_with(report, "regressed")}
        self.assertEqual(growth, {"syscalls": 5, "peak_bytes": 270})


class Memory(VerdictCase):
    heap = ("--measure", "heap", "--runs", "1")

    def assert_grows(self, report, size, line):
        row = total(report, "resident_bytes")
        self.assertAlmostEqual(row["new"] - row["old"], size, delta=size / 20)
        self.assertEqual(
            (row["verdict"], row["lines"][0]["line"]), ("regressed", FIRST_LINE + line)
        )

    def test_memory_that_malloc_did_not_hand_out(self):
        program = """static char table[64 << 20];
int main(void) {
    memset(table, 1, @);
    KEEP(table); }
"""
        self.assert_grows(self.change(1, program, "1 << 20", "41 << 20", *self.heap), 40 << 20, 2)
        self.assertRegex(self.text(), r"^p: resident memory 40\.\d MiB higher, from p.c")

    def test_memory_that_only_changes_its_allocator(self):
        program = "int main(void) { char *area = @; memset(area, 1, 8 << 20); KEEP(area); }\n"
        mapped = "mmap(0, 8 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"
        report = self.change(0, program, mapped, "malloc(8 << 20)", *self.heap)
        self.assertEqual(total(report, "peak_bytes")["verdict"], "moved")
        self.assertRegex(self.text(), r"\np +\+8\.00 MiB ")

    def test_a_peak_that_varies_needs_the_pages_to_follow(self):
        program = """int main(void) {
    size_t size = (8 << 20) + (size_t)getpid() * 2654435761 % (4 << 20) + (@);
    char *area = malloc(size); KEEP(area); memset(area, 1, TOUCHED); KEEP(area); }
"""
        repeated = ("--measure", "heap")
        self.change(0, program.replace("TOUCHED", "1"), "0", "5 << 20", *repeated)
        self.change(1, program.replace("TOUCHED", "size"), "0", "9 << 20", *repeated)

    def test_reserved_addresses_are_no_memory(self):
        program = """int main(void) {
    char *area = mmap(0, @, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memset(area, 1, 64 << 20); KEEP(area); }
"""
        self.change(0, program, "64 << 20", "1024 << 20", *self.heap)

    def test_a_heap_that_replaces_more_static_memory_is_a_gain(self):
        program = "static char table[8 << 20];\nint main(void) { KEEP(@); }\n"
        old, new = "memset(table, 1, sizeof table)", "memset(malloc(1 << 20), 1, 1 << 20)"
        report = self.change(0, program, old, new, *self.heap)
        verdicts = [total(report, metric)["verdict"] for metric in ("resident_bytes", "peak_bytes")]
        self.assertEqual(verdicts, ["improved", "moved"])

    def test_python_keeps_its_objects(self):
        script = "kept = None\nfor i in range(200000):\n    kept = (i, {})\n"
        self.commit({"m.py": script.format("None")})
        self.put({"m.py": script.format("kept")})
        words = [*self.heap, "--runs", "2", "--", sys.executable, "-S", "m.py"]
        row = total(self.verdict(1, "check", "HEAD", *words), "resident_bytes")
        self.assertGreater(row["new"] - row["old"], 200000 * sys.getsizeof((1, 2)))


class SavedResults(VerdictCase):
    def bench(self, text):
        self.commit({"p.c": PRELUDE + f"int main(void) {{ SPIN(1000000) {text} }}\n"})
        folder = new_folder()
        measures = SPEED if HAS_TRANSLATOR else ()
        self.reckon("bench", "-o", folder, *measures, "--build", self.build, "--", "./p")
        return folder

    def test_times_count_unless_they_are_from_another_kind_of_machine(self):
        old, new = self.bench(""), self.bench("usleep(100000);")
        self.verdict(1, "gate", old, new)
        path = old / "p/result.json"
        path.write_text(re.sub(r'"machine": ".*"', '"machine": "64 of another"', path.read_text()))
        report = self.verdict(0 if HAS_TRANSLATOR else 2, "gate", old, new)
        self.assertIn("another kind of machine", report["notes"])
        self.assertNotIn("wall_ns", str(report["rows"]))


@needs_translator
class Report(LoopCase):
    def test_a_note_is_given_once_and_totals_stand_apart_from_functions(self):
        sections = "".join(f"[b{number}]\ncommand = ./p\n" for number in range(5))
        suite = "build = cc -O1 p.c -o p\nmeasures = count\n" + sections
        self.commit({"p.c": looping(1000), "reckon.ini": suite})
        self.put({"p.c": looping(2000)})
        text = self.reckon("check", "HEAD").stdout
        (note,) = re.findall(r"(?m)^note: .*", text)
        self.assertRegex(note, "^note: b0, b1, b2 and 2 more: p has no debug information")
        self.assertEqual(len(re.findall(r"(?m)^instructions ", text)), 5)
        self.assertRegex(
            text, r"^b0: [\d.]+% more instructions(?s:.*)\nFailed: 5 benchmarks regressed\n$"
        )
