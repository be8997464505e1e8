"""Trailers that accept a regression, limits, and the formats for GitHub and for trackers."""

import csv
import io
import json
import shutil
import xml.etree.ElementTree as ET

from harness import (
    HAS_TRANSLATOR,
    ROOT,
    needs_translator,
    new_folder,
)
from repositories import EXACT, FIRST_LINE, PRELUDE, RepositoryCase, git, rows_with, work

OLD, NEW = ".git/reckon/old", ".git/reckon/new"
HEAD = f"build = cc -O1 -g src/p.c -o p\nmeasures = {EXACT}\nruns = 1\ntrace = off\n"
# The baseline's program fails with an argument.
ADDED = "[added]\ncommand = ./p argument\n"
# A round is two instructions, and starting the program takes fewer than this many.
START = 500_000
ROUND_BYTES = 0 if HAS_TRANSLATOR else 2


def program(rounds, block=0, status="count - 1"):
    return f"""{PRELUDE}int main(int count, char **words)
{{
    {work(rounds)}
    KEEP(malloc({block}));
    return {status};
}}
"""


SPIN_LINE = FIRST_LINE + 2


def suite(*names, keys=""):
    return HEAD + keys + "".join(f"[{name}]\ncommand = ./p\n" for name in names)


def verdicts(report):
    rows = [row for row in report["rows"] if not row["symbol"] and row["metric"] != "syscalls"]
    return {(row["benchmark"], row["verdict"]) for row in rows}


class Case(RepositoryCase):
    def say(self, *lines):
        git(self.folder, "add", "--all")
        message = "A change\n\n" + "\n".join(lines)
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message", message)
        return git(self.folder, "rev-parse", "HEAD")

    def gate(self, status, form, old=OLD, new=NEW):
        result = self.reckon("gate", old, new, "--format", form)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout


class Trailers(Case):
    def test_a_merge_accepts_what_the_commits_of_its_branch_name(self):
        names = ["one", "two", "sort-a", "with space"]
        self.commit({"src/p.c": program(1_000_000), "reckon.ini": suite(*names)})
        git(self.folder, "checkout", "--quiet", "-b", "work")
        self.put({"src/p.c": program(2_000_000)})
        first = self.say("reckon-accept: one,two", "RECKON-ACCEPT: typo")
        self.say('Reckon-Accept: sort-* "with space"')
        git(self.folder, "checkout", "--quiet", "--detach", "main")
        git(self.folder, "merge", "--quiet", "--no-ff", "--no-edit", "work")

        report = self.verdict(0, "check", "main")
        self.assertEqual(verdicts(report), {(name, "accepted") for name in names})
        self.assertIn("names 'typo', but that matches no benchmark", report["notes"])
        self.assertEqual(report["notes"].count("matches no benchmark"), 1)

        cause = f"accepted by commit {first[:12]}"
        self.assertRegex(self.gate(0, "text"), rf"one: .* from src/p.c:{SPIN_LINE}; {cause}\n")
        self.assertIn("## Passed: 4 benchmarks accepted", self.gate(0, "markdown"))
        row = next(csv.DictReader(io.StringIO(self.gate(0, "csv"))))
        self.assertEqual((row["verdict"], row["cause"]), ("accepted", cause))
        tests = ET.fromstring(self.gate(0, "junit")).find("testsuite")
        self.assertEqual(tests.get("failures"), "0")
        self.assertIn(cause, tests.find("testcase/system-out").text)
        self.assertIn(f"::notice file=src/p.c,line={SPIN_LINE},", self.gate(0, "github"))

        # The results keep the trailers, but only for their own baseline.
        copy = new_folder() / "results"
        shutil.copytree(self.folder / ".git/reckon", copy)
        self.verdict(0, "gate", "old", "new", cwd=copy)
        path = copy / "old/one/result.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "pairing": "another"}))
        self.assertIn(
            ("one", "regressed"), verdicts(self.verdict(1, "gate", "old", "new", cwd=copy))
        )

    def test_what_no_trailer_accepts(self):
        self.put({"src/p.c": program(1_000_000), "reckon.ini": suite("early", "dear", "gone")})
        self.say("Reckon-Accept: early")
        more = f"[dear]\ncommand = ./p\nlimit.{EXACT} = 3e6\n[broken]\ncommand = false\n"
        self.put({"src/p.c": program(2_000_000), "reckon.ini": suite("early") + more})
        self.say("Reckon-Accept: dear gone broken")
        report = self.verdict(1, "check", "HEAD~1")
        expected = {("early", "regressed"), ("dear", "accepted"), ("dear", "over_limit")}
        self.assertEqual(verdicts(report), expected | {("gone", "missing"), ("broken", "failed")})
        self.assertIn("dear: Reckon-Accept does not lift a limit", report["notes"])
        self.assertIn(
            f"::error file=src/p.c,line={SPIN_LINE},title=reckon%3A over a limit::dear: ",
            self.gate(1, "github"),
        )

    @needs_translator
    def test_a_section_stands_for_its_regions_and_a_shallow_clone_gets_a_note(self):
        region = 'RECKON_REGION_START_NAMED("inner");\n    long n'
        ini = suite("outer").replace("-O1", f"-O1 -I{ROOT}/include")
        for rounds in 1_000_000, 2_000_000:
            source = program(rounds).replace("    long n", region)
            source = source.replace("KEEP(malloc", "RECKON_REGION_STOP();\nKEEP(malloc")
            self.put({"src/p.c": "#include <reckon/region.h>\n" + source, "reckon.ini": ini})
            head = self.say("Reckon-Accept: outer")
        git(self.folder, "tag", "base", "HEAD~1")
        self.write(".git/shallow", head + "\n")
        report = self.verdict(0, "check", "base")
        self.assertIn(("inner", "accepted"), verdicts(report))
        self.assertIn("too shallow", report["notes"])


class Limits(Case):
    def test_an_unchanged_and_an_added_benchmark_keep_their_limits(self):
        self.commit(
            {"src/p.c": program(1, block=(3 << 20) - ROUND_BYTES), "reckon.ini": suite("kept")}
        )
        rules = "[*]\nlimit.heap = 2MiB\n[exact]\ncommand = ./p\nlimit.heap = 3 MiB\n"
        rules += "[fr*]\nlimit.heap = off\nlimit.size = 1\n[none*]\nlimit.count = 1\n"
        self.put({"src/p.c": program(1, block=(3 << 20) - ROUND_BYTES, status=0)})
        self.put({"reckon.ini": suite("kept", "free") + ADDED + rules})
        report = self.verdict(1, "check", "HEAD", "--measure", "heap")
        over = [(r["benchmark"], r["new"], r["limit"]) for r in rows_with(report, "over_limit")]
        self.assertEqual(over, [("added", 3 << 20, 2 << 20), ("kept", 3 << 20, 2 << 20)])
        self.assertIn(("added", "added"), verdicts(report))
        self.assertIn("free: size_bytes has a limit, but was not recorded", report["notes"])
        self.assertIn("a limit is set for 'none*'", report["notes"])
        self.assertIn(
            "peak heap at 3.00 MiB (1.00 MiB over its limit of 2.00 MiB)", self.gate(1, "text")
        )
        self.assertEqual(ET.fromstring(self.gate(1, "junit"))[0].get("failures"), "2")

    def test_bench_fails_over_a_limit(self):
        name, unit, shown = (
            ("instructions", "M", "2,000,000") if HAS_TRANSLATOR else ("heap", "MB", "1.91 MiB")
        )
        for limit, status in ("2,000,000", 1), (f"2.5{unit}", 0):
            ini = suite("p", keys=f"limit.{name} = {limit}\n")
            self.put({"src/p.c": program(1_000_000, block=1), "reckon.ini": ini})
            result = self.reckon("bench", "-q", "-o", "results")
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertEqual(f"over its limit of {shown}" in result.stderr, status == 1)

    def test_time_fails_only_beyond_its_noise(self):
        self.put(
            {"reckon.ini": "[t]\ncommand = true\nmeasures = time\nruns = 1\nlimit.time = 0.1s\n"}
        )
        self.reckon("bench", "-q", "-o", "results")
        path = self.folder / "results/t/result.json"
        result = json.loads(path.read_text())
        self.assertEqual(result["limits"], {"wall_ns": 100e6})
        for runs_ms, expected in [
            ([99, 100, 101, 100], []),
            ([105, 105, 106, 105], ["unsure"]),
            ([90, 200, 300, 200], ["unsure"]),
            ([200], ["unsure"]),
            ([120, 121, 122, 121], ["over_limit"]),
            ([400, 400, 400, 2000], ["over_limit"]),
        ]:
            times = [ms * 1_000_000 for ms in runs_ms]
            result["measures"]["time"].update(wall_ns=times, cpu_ns=times, runs=["ok"] * len(times))
            path.write_text(json.dumps(result))
            gate = self.reckon("gate", "results", "results", "--format", "json")
            rows = [row for row in json.loads(gate.stdout)["rows"] if "limit" in row]
            self.assertEqual([row["verdict"] for row in rows], expected, runs_ms)
            self.assertEqual(gate.returncode == 1, expected == ["over_limit"], runs_ms)

    def test_a_bad_limit_names_its_file_line_and_cause(self):
        for line, cause in [
            ("limit.heap = 50ms", "must be a size"),
            ("limit.heap = -1", "must be a size"),
            ("limit.heap = 1,5MiB", "must be a size"),
            ("limit.time = 50", "a time with its unit"),
            ("limit.count = 5%", "must be a number"),
            ("limit.count = nan", "must be a number"),
            ("limit.count =", "must be a number"),
            ("limit.count = 1e999", "too large"),
            ("limit.symbol = 5", "no limit for 'symbol'"),
        ]:
            self.put({"reckon.ini": f"[p]\ncommand = true\n{line}\n"})
            result = self.reckon("bench")
            self.assertEqual(result.returncode, 2, line)
            self.assertRegex(result.stderr, f"reckon.ini: line 3: .*{cause}")


class Annotations(Case):
    def test_the_edit_gets_the_annotation_and_names_stay_text(self):
        path = "a,b:c%0A/p.c"
        source = (
            PRELUDE
            + "static void spin(long rounds)\n{ "
            + work("rounds")
            + " }\nint main(void) {\n"
        )
        ini = f"build = cc -g '{path}' -o p\nmeasures = {EXACT}\nruns = 1\n"
        ini += "count_options = --stacks\n[50%0A::x]\ncommand = ./p\n"
        self.commit({path: source + "spin(1000000);\n}\n", "reckon.ini": ini})
        ini += "[loud]\ncommand = printf 'a\\n::add-mask::b\\r::c\\n' >&2; false\n"
        self.put({path: source + "spin(2000000);\n}\n", "reckon.ini": ini})
        result = self.reckon("check", "HEAD", "--format", "github", cwd=(self.folder / path).parent)
        self.assertEqual(result.returncode, 1, result.stderr)
        first, second, *notes, last = result.stdout.splitlines()
        place = f"file=a%2Cb%3Ac%250A/p.c,line={FIRST_LINE + 3}"
        self.assertRegex(
            first, rf"^::error {place},title=reckon%3A regressed::50%250A::x: ([\d.]+%25 more|peak)"
        )
        self.assertRegex(second, "^::error title=reckon%3A failed::loud: .*%0A::add-mask::b")
        for note in notes:
            self.assertRegex(note, "^::notice title=reckon::")
        self.assertEqual(last, "Failed: 1 benchmark regressed, 1 failed")


class Trackers(Case):
    @needs_translator
    def test_the_three_commands_print_the_new_side(self):
        self.commit({"src/p.c": program(1_000_000), "reckon.ini": suite("p")})
        self.put(
            {"src/p.c": program(2_000_000, block=4096, status=0), "reckon.ini": suite("p") + ADDED}
        )
        options = ["--measure", "count,heap", "--format", "bencher"]
        checked = self.reckon("check", "HEAD", *options)
        benched = self.reckon("bench", "-o", "results", *options)
        self.assertEqual((checked.returncode, benched.returncode), (1, 0))
        self.assertIn("Failed: 1 benchmark regressed", checked.stderr)
        for text in checked.stdout, benched.stdout, self.gate(1, "bencher"):
            report = json.loads(text)
            self.assertEqual(set(report), {"p", "added"})
            for measures in report.values():
                self.assertEqual(set(measures), {"instructions", "system-calls", "peak-heap"})
                self.assertEqual(measures["peak-heap"], {"value": 4096})
                self.assertLess(0, measures["instructions"]["value"] - 4_000_000)
                self.assertLess(measures["instructions"]["value"] - 4_000_000, START)
        self.assertEqual(json.loads(self.gate(1, "bencher-v1"))["p"], [{"measures": report["p"]}])
        entries = json.loads(self.gate(1, "github-action-benchmark"))
        self.assertEqual(len({entry["name"] for entry in entries}), 6)
        self.assertIn(
            {"name": "p: peak heap", "unit": "bytes", "value": 4096, "extra": "1 run"}, entries
        )

    def test_a_time_has_the_range_of_its_runs(self):
        self.reckon(
            "bench", "-q", "-o", "results", "--measure", "time", "--runs", "3", "--", "true"
        )
        path = self.folder / "results/true/result.json"
        result = json.loads(path.read_text())
        result["measures"]["time"].update(wall_ns=[1500, 2000, 4000], time_scale=3)
        path.write_text(json.dumps(result))
        self.assertEqual(
            json.loads(self.gate(0, "bencher", "results", "results")),
            {"true": {"latency": {"value": 2.5, "lower_value": 1.5, "upper_value": 4}}},
        )
        self.assertEqual(
            json.loads(self.gate(0, "github-action-benchmark", "results", "results")),
            [
                {
                    "name": "true: time",
                    "unit": "ns",
                    "value": 2.5,
                    "range": "± 1.500",
                    "extra": "3 runs",
                }
            ],
        )

    def test_a_table(self):
        self.put({"t.csv": "benchmark,symbol,sample\nmcf,mcf_base.default,14137\n"})
        self.assertEqual(
            json.loads(self.gate(0, "bencher", "t.csv", "t.csv")),
            {"mcf": {"samples": {"value": 14137}}},
        )
