"""Opening and writing callgrind.out, with Valgrind's own tools as the judges."""

import gzip
import re

from harness import RECKON, Profile, must, program, run
from imported_files import ImportCase, corpus

SAMPLE = """\
# callgrind format
version: 1
creator: callgrind-3.19.0
pid: 42
cmd:  ./app input
event: sysTime : sysTime (elapsed ms)
events: Ir sysTime

ob=(1) /bin/app
fl=(1) app.c
fn=(1) main
3 20
cfi=(2) work.c
cfn=(2) work
calls=2 10
+1 700 5

fl=(2)
fn=(2)
10 300 5
fi=(3) helper.h
7 400
fe=(2)

totals: 720 5
"""


def annotated(path, *options):
    """The total and each function's cost in the first event, by callgrind_annotate."""
    result = run("callgrind_annotate", "--threshold=100", "--auto=no", *options, path)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    costs = {}
    for cost, name in re.findall(
        r"^ *(-?[\d,]+) (?:[-\d,. ]|\([^)]*%\))*(PROGRAM TOTALS|\S.*)$", result.stdout, re.MULTILINE
    ):
        function = re.sub(r"^.*?:| \[[^]]*\]$| \(calculated\)$", "", name)
        costs[function] = costs.get(function, 0) + int(cost.replace(",", ""))
    assert "PROGRAM TOTALS" in result.stdout
    return costs.pop("PROGRAM TOTALS", 0), costs


class Opening(ImportCase):
    def test_the_corpus(self):
        for path, expected in corpus("callgrind"):
            with self.subTest(path.name):
                profile = self.assert_as_expected(path, expected)
                self.assertNotRegex(profile.notes, "cut short|damaged")

    def test_lines_files_and_facts(self):
        profile = Profile(self.write(SAMPLE))
        rows = profile.rows("--by", "line")
        self.assertEqual(
            [(row["function"], row["file"], row["line"], row["self"]["Ir"]) for row in rows[:3]],
            [("work", "helper.h", 7, 400), ("work", "work.c", 10, 300), ("main", "app.c", 3, 20)],
        )
        self.assertEqual(profile.stacks(), {("main",): 20, ("main", "work"): 700})
        self.assertEqual(profile.costs("calls"), {"work": 2})
        self.assertEqual(profile.facts["command"], "./app input")
        self.assertIn("estimated_stacks", profile.facts)
        self.assertIn("estimated", profile.notes)
        self.assertIn("5.00 ms", must(RECKON, "top", profile.path, "--metric", "sysTime"))

    def test_a_run_of_callgrind(self):
        path = self.folder / "callgrind.out"
        subject = program("containers.cpp", "-gdwarf-4", compiler="g++")
        options = ["--dump-instr=yes", "--collect-jumps=yes", f"--callgrind-out-file={path}"]
        must("valgrind", "--tool=callgrind", *options, subject)
        total, costs = annotated(path)
        profile = Profile(path)
        rows = profile.rows("-n", "0")
        self.assertEqual(profile.totals["Ir"], total)
        self.assertGreater(costs["main"], 0)
        for function in ("main", "malloc", "do_lookup_x"):
            # On aarch64, Callgrind takes some jumps for recursion, and numbers its levels.
            self.assertEqual(
                sum(row["self"]["Ir"] for row in rows if row["function"] == function),
                sum(cost for name, cost in costs.items() if name.split("'")[0] == function),
            )

    def test_files_as_people_save_them(self):
        clean = must(RECKON, "tree", "--format", "json", self.write(SAMPLE))
        for name, text in {
            "CRLF and a byte-order mark": "\ufeff" + SAMPLE.replace("\n", "\r\n"),
            "blank rows and no last newline": SAMPLE.replace("\n", "\n\n").rstrip(),
            "blanks": SAMPLE.replace("\n", " \t\n  "),
            "title": "2 runs of the nightly build\n\n" + SAMPLE,
            "upper case": re.sub(r"(?m)^\w+[=:]", lambda key: key[0].upper(), SAMPLE),
        }.items():
            with self.subTest(name):
                self.assertEqual(must(RECKON, "tree", "--format", "json", self.write(text)), clean)

    def test_what_cannot_be_read_names_the_line_and_the_cause(self):
        for old, new, cause in (
            ("3 20", "3 2,0", "line 12: count 1 must be a whole number"),
            ("3 20", "3 20 1 1", "line 12: there are more counts than events"),
            ("3 20", f"3 {2**63}", "line 12: count 1 must be a whole number that fits"),
            ("3 20", f"3 {2**63 - 1}", "line 20: the sum of event 1 overflows"),
            ("3 20", "-3 20", "line 12: the source line is negative"),
            ("3 20", "3x 20", "line 12: position 1 must be"),
            ("3 20", "twenty", "line 12: it is not a cost"),
            ("3 20", "fx=1", "line 12: fx= is no part"),
            ("3 20", "events: Dr", "line 12: this part has other events"),
            ("3 20", "3 " + "0" * (17 << 20), "line 12: it is longer than the limit of 16 MiB"),
            ("fn=(1) main", "fn=(1)", "line 11: the name (1) has not been defined"),
            ("cfn=(2) work", "", "line 15: calls= needs a cfn="),
            ("+1 700 5", "", "line 18: a line with the call's cost must follow"),
            ("events: Ir sysTime", "", "line 12: an events: line must come before"),
            ("Ir sysTime", "Ir Ir", "line 7: an event is named twice"),
            ("Ir sysTime", " ".join(map(hex, range(257))), "line 7: there are more events"),
        ):
            with self.subTest(cause):
                self.assert_refused(SAMPLE.replace(old, new), cause)

    def test_old_line_ends_are_named(self):
        self.assert_refused(SAMPLE.replace("\n", "\r"), "end in CR")

    def test_a_cut_or_edited_file_says_so(self):
        self.assertIn("cut short", Profile(self.write(SAMPLE[: SAMPLE.index("7 400")])).notes)
        self.assertIn("line 25 differ", Profile(self.write(SAMPLE.replace("7 400", ""))).notes)
        self.assert_refused(SAMPLE[: SAMPLE.index("+1 700")], "line 15: the file is cut short")

    def test_an_xtree_is_whole_only_with_its_totals(self):
        path = self.folder / "xtree.kcg"
        # `true` allocates nothing, for which Valgrind writes "totals: (null)".
        for command in ["true"], ["ls", "/"]:
            must("valgrind", "--xtree-memory=full", f"--xtree-memory-file={path}", *command)
            self.assertNotRegex(Profile(path).notes, "cut short|differ")
        text = path.read_text()
        self.assertIn("cut short", Profile(self.write(text[: text.rindex("totals:")])).notes)

    def test_memory_follows_the_distinct_lines(self):
        block = gzip.compress(b"fn=" + b"f" * (1 << 20) + b"\n1 3\n")
        self.assert_refused(gzip.compress(b"events: Ir\n") + block * 1100 + block[:-1], "cut short")


class Writing(ImportCase):
    def test_callgrind_annotate_agrees_on_the_corpus(self):
        for path, expected in corpus("callgrind") + corpus("pprof"):
            with self.subTest(path.name):
                total, costs = annotated(self.convert(path, "callgrind"))
                self.assertEqual(total, int(expected["total"]))
                if expected["top_function"]:
                    self.assertIn(int(expected["top_self"]), costs.values())

    def test_recursion_counts_once_in_inclusive_costs(self):
        text = SAMPLE.replace("fe=(2)", "fe=(2)\ncfn=(3) work'2\ncalls=1 10\n11 80\nfn=(3)\n10 80")
        path = self.write(text.replace("700", "780").replace("fi=(3) helper.h", ""))
        _, costs = annotated(self.convert(path, "callgrind"), "--inclusive=yes")
        self.assertEqual(costs, {"main": 800, "work": 780})

    def test_odd_names_and_negative_costs(self):
        names = ["(1) x", "a#b", r"new\x0Aline", r"\xFF", r"\x20", "f<[u8; 32]>", "fn=x", "it's"]
        body = "".join(f"fn=({i}) {name}\n1 {10 * i - 5}\n" for i, name in enumerate(names))
        source = self.write(f"creator: reckon\nevents: a\\x20b#\n{body}totals: 240\n")
        path = self.convert(source, "callgrind")
        total, costs = annotated(path)
        self.assertEqual((total, sorted(costs.values())), (240, list(range(-5, 75, 10))))
        self.assertEqual(Profile(path).costs("a b#"), Profile(source).costs("a b#"))
