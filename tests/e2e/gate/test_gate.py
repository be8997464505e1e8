"""`reckon gate` on tables and on profiles, and its formats."""

import csv
import io
import os
import re
import shutil
from xml.etree import ElementTree

from counting import HAS_V3
from harness import (
    RECKON,
    must,
    needs_translator,
    program,
    run,
)
from imported_files import as_people_save
from repositories import EXACT, GATED, SLOWER, RepositoryCase, blamed, rows_with, total
from versions import edited, line_in

# The first five changes are those of the reference log.
FIGURES = [
    ("505.mcf_r", "mcf_r_base.default", 14137, 14680, "regressed"),
    ("505.mcf_r", "[.] primal_bea_mpp", 3678, 4263, "regressed"),
    ("523.xalancbmk_r", "cpuxalan_r_base.default", 2710, 2566, "same"),
    ("538.imagick_r", "[.] _IO_fread", 2, 3, "unsure"),
    ("538.imagick_r", "libc.so.6", 3, 2, "unsure"),
    ("538.imagick_r", "imagick_r_base.default", 90000, 90100, "same"),
    ("538.imagick_r", "[.] pair<a, b>", 20000, 30000, "moved"),
    ("557.xz_r", "xz_r_base.default", 50000, 40000, "improved"),
]


def table(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([("benchmark", "symbol", "sample", "status"), *rows])
    return text.getvalue()


def side(index, delimiter=",", number=str):
    return table([(*row[:2], number(row[index]), "success") for row in FIGURES], delimiter)


class Tables(RepositoryCase):
    def paths(self, *texts):
        for name, text in zip(("old.csv", "new.csv"), texts, strict=True):
            (self.folder / name).write_bytes(text.encode(errors="surrogateescape"))
        return "old.csv", "new.csv"

    def gate(self, status, old, new, *options):
        return self.verdict(status, "gate", *self.paths(old, new), *options)

    def test_thresholds_hold_for_the_names_that_match(self):
        names = ["Sort<a::b>/n=8/threads:2", "Sort<a::b>/n=9", "test_find[10]", "other"]
        old, new = (
            table([(name, "p", n, "success") for name in names]) for n in (10**7, 11 * 10**6)
        )
        for options, spared in (
            (["Sort*:samples=20%"], names[:2]),
            ([names[0] + ":samples=20%"], names[:1]),
            (["*/n=[!8]:samples=20%"], names[1:2]),
            (["test_find[10]:samples=20%"], names[2:3]),
            (["test_find[*]:samples=20%"], names[2:3]),
            (["othe?:samples=5%", "samples=20%"], names[:3]),
            (["*:samples=20%", "Sort*:samples=5%"], names[2:]),
        ):
            with self.subTest(options):
                report = self.gate(1, old, new, *(f"--threshold={text}" for text in options))
                regressed = {row["benchmark"] for row in rows_with(report, "regressed")}
                self.assertEqual(regressed, set(names) - set(spared))
                self.assertNotIn("matches no", report["notes"])
        report = self.gate(1, old, new, "--threshold", "Sort:samples=20%")
        self.assertIn("'Sort', but that matches no benchmark", report["notes"])
        result = self.reckon("gate", *self.paths(old, new), "--threshold", "n=8/threads:2")
        self.assert_fails(result, 2, "needs a metric and a percentage")

    def test_the_reference_figures(self):
        rows = self.gate(1, side(2), side(3))["rows"]
        verdicts = {(row["old"], row["new"]): row["verdict"] for row in rows}
        self.assertEqual(verdicts, {(old, new): verdict for _, _, old, new, verdict in FIGURES})
        self.assertEqual([row["symbol"] for row in rows[:3]], [None, "[.] primal_bea_mpp", None])

    def test_tables_as_people_save_them(self):
        expected = self.gate(1, side(2), side(3))
        self.assertIn("machine noise", expected["notes"])
        variants = as_people_save(side(3)) | {
            "semicolons": side(3, ";", lambda n: f"{n:,}".replace(",", ".")),
            "tabs": side(3, "\t", "{:.1f}".format),
            "thousands": side(3, ",", "{:,}".format),
            "title and capitals": "Nightly results,,,\n"
            + side(3).replace("sample,st", "SAMPLE, St"),
            "empty rows": side(3).replace("\n", "\n,,,\n"),
        }
        for name, text in variants.items():
            with self.subTest(name):
                self.assertEqual(self.gate(1, side(2), text), expected)

    def test_failed_missing_and_added_runs(self):
        good = ("a", "a_base", 50000, "success")
        old = table([good, ("gone", "x", 5, "success"), ("broken", "x", 5, "success")])
        new = table([good, good, ("broken", "x", -1, "failed-to-run"), ("new", "x", 5, "success")])
        verdicts = {row["benchmark"]: row["verdict"] for row in self.gate(2, old, new)["rows"]}
        self.assertEqual(
            verdicts, {"a": "same", "gone": "missing", "broken": "failed", "new": "added"}
        )
        self.assertIn("no baseline", self.gate(2, table([]), table([good]))["notes"])

    def test_rows_that_only_one_side_lists(self):
        def rows(*pairs):
            return table([("m", symbol, samples, "success") for symbol, samples in pairs])

        self.gate(1, rows(("m_base", 10000)), rows(("m_base", 10000), ("libm.so.6", 9000)))
        self.gate(0, rows(("m_base", 90000)), rows(("m_base", 90900), ("[.] at_the_cut", 4600)))
        self.gate(0, rows(("[.] a", 50000), ("[.] b", 50000)), rows(("[.] a", 100000)))
        self.gate(1, rows(("m_base.old", 10000)), rows(("m_base.new", 20000)))
        self.gate(2, rows(("m_base", 10000)), rows(("m_base", 0)))

    def test_symbols_of_a_failed_run_and_tiny_rows_do_not_count(self):
        failed = ("m", "m_base", -1, "failed-to-run")
        self.gate(2, *(table([failed, ("m", "[.] f", n, "success")]) for n in (100, 1000)))
        tiny = [(f"b{n}", "x", 2, "success") for n in range(30)]
        self.gate(1, *(table([*tiny, ("m", "m_base", n, "success")]) for n in (14137, 14680)))

    def test_unsure_passes_unless_strict(self):
        old, new = (table([("a", "a_base", samples, "success")]) for samples in (100, 120))
        (row,) = self.gate(0, old, new)["rows"]
        # 2.326 standard errors and one sample are 35.5 samples, about a mean of 110.
        self.assertAlmostEqual(row["noise_percent"], 100 * 35.5 / (110 - 35.5 / 2), delta=0.1)
        self.gate(2, old, new, "--strict")

    def test_sizes(self):
        old, new = (f"benchmark,symbol,sample,size\na,a_base,9,{size}\n" for size in (1000, 1031))
        self.assertEqual(total(self.gate(1, old, new), "size_bytes")["verdict"], "regressed")
        self.gate(0, old, new.replace("1031", "1030"))

    def test_bad_tables_name_the_place(self):
        for text, *phrases in (
            ("benchmark,symbol\n", "line 1", "no column called sample"),
            (side(3).replace("4263", "many"), "line 3", "not a number"),
            (side(3).replace('"', ""), "line 8", "5 cells"),
            (side(3).replace("2566", "-7"), "line 4", "negative"),
            ("some text\n", "neither a profile nor a table"),
        ):
            self.assert_fails(
                self.reckon("gate", *self.paths(side(2), text)), 2, "new.csv", *phrases
            )
        self.assert_fails(self.reckon("gate", "nowhere", "old.csv"), 2, "no baseline: nowhere")

    def test_long_names_keep_the_arguments_at_their_end(self):
        names = [f"BM_Sort<{'std::vector<' * 40}int{'>' * 41}/{size}" for size in (8, 64, 512)]
        old = [(name, "p", 10**7, "success") for name in names]
        paths = self.paths(table(old), table([(names[0], "p", 10**8, "success"), *old[1:]]))
        for form in "text", "markdown":
            report = self.reckon("gate", *paths, "--format", form).stdout
            self.assertEqual(re.findall(r"(?:>|&gt;)/(\d+)", report), ["8", "512", "64"])

    def test_names_stay_text_in_every_format(self):
        name = '=a</testcase>&"|\x1b[31m`\udcff'
        rows = [
            [(name, "x", samples, "success"), ("b", "x", -1, "failed")] for samples in (9000, 18000)
        ]
        paths = self.paths(*map(table, rows))
        text, markdown, cells, xml = (
            self.reckon("gate", *paths, "--format", form).stdout
            for form in ("text", "markdown", "csv", "junit")
        )
        shown = '=a</testcase>&"|\\x1B[31m`\\xFF'
        self.assertLess(text.index(shown + ": 100% more samples"), text.index("b: its status"))
        self.assertIn(r'=a&lt;/testcase&gt;&amp;"\|\\x1B\[31m\`\\xFF', markdown)
        self.assertEqual(next(csv.DictReader(io.StringIO(cells)))["benchmark"], "'" + shown)
        cases = ElementTree.fromstring(xml).iter("testcase")
        self.assertEqual(
            [(case.get("name"), case[0].tag) for case in cases],
            [(shown, "failure"), ("b", "error")],
        )


class Profiles(RepositoryCase):
    def profile(self, name, *words, recorder=EXACT, **variables):
        run(RECKON, recorder, "-o", self.folder / name, *words, env={**os.environ, **variables})
        return name

    @needs_translator
    def test_two_counts(self):
        files = edited(GATED, SLOWER)
        old = self.profile("a.reckon", self.build("old", GATED, "-D_GNU_SOURCE"))
        new = self.profile("b.reckon", self.build("new", files, "-D_GNU_SOURCE"))
        report = self.verdict(1, "gate", old, new)
        self.assertEqual(blamed(report), {("gated.c", line_in(files, "gated.c", SLOWER[1]))})
        self.verdict(0, "gate", new, old)
        self.verdict(0, "gate", old, new, "--threshold", "count=10%")

    @needs_translator
    def test_a_larger_environment_and_a_longer_path_are_put_down_to_start_up(self):
        far = self.folder / ("x" * 100) / "true"
        far.parent.mkdir()
        shutil.copy("/bin/true", far)
        old = self.profile("old", "/bin/true")
        new = self.profile("new", far, **{f"VARIABLE_{n}": "value" for n in range(300)})
        report = self.verdict(0, "gate", old, new)
        self.assertGreater(total(report, "Ir")["new"], 1.1 * total(report, "Ir")["old"])
        self.assertIn("put down to start-up", report["notes"])

    @needs_translator
    def test_start_up_excuses_nothing_else(self):
        more = {f"VARIABLE_{n}": "value" for n in range(300)}
        old = self.profile("a.reckon", self.build("old", GATED, "-D_GNU_SOURCE", "-g0"))
        slower = self.build("new", edited(GATED, SLOWER), "-D_GNU_SOURCE", "-g0")
        report = self.verdict(1, "gate", old, self.profile("b.reckon", slower, **more))
        self.assertEqual(
            [line["function"] for line in total(report, "Ir")["lines"]], ["small_work"]
        )
        shell = ["bash", "-c", ":"]
        self.verdict(0, "gate", self.profile("c", *shell), self.profile("d", *shell, **more))

    @needs_translator
    def test_a_mismatch_is_named_and_not_blamed(self):
        old = self.profile("old", "--cpu", "x86-64-v2", "true")
        masked = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
        others = {"GLIBC_TUNABLES": self.profile("masked", "--cpu", "x86-64-v2", "true", **masked)}
        if HAS_V3:
            others["CPU level"] = self.profile("v3", "--cpu", "x86-64-v3", "true")
        # Another build id makes it another build.
        libc = next(w for w in must("ldd", "/bin/true").split() if w.endswith("/libc.so.6"))
        build_id = bytes.fromhex(must("readelf", "-n", libc).split("Build ID: ")[1].split()[0])
        with open(libc, "rb") as original:
            (self.folder / "libc.so.6").write_bytes(
                original.read().replace(build_id, build_id[::-1])
            )
        command = ["--cpu", "x86-64-v2", "true"]
        others["C library"] = self.profile("libc", *command, LD_LIBRARY_PATH=str(self.folder))
        for cause, new in others.items():
            row = total(self.verdict(2, "gate", old, new), "Ir")
            self.assertEqual((row["verdict"], row["lines"]), ("unsure", []))
            self.assertIn(cause, row["cause"])

    def test_a_run_that_ended_early_never_passes(self):
        old = self.profile("old", "sh", "-c", "ls / >/dev/null")
        for script, cause in ("kill -KILL $$", "signal 9"), ("exit 3", "status 3"):
            report = self.verdict(2, "gate", old, self.profile("new", "sh", "-c", script))
            self.assertIn(cause, rows_with(report, "failed")[0]["cause"])

    def test_a_file_that_is_cut_short_never_passes(self):
        whole = "creator: callgrind-3.19.0\nevents: Ir\nfn=f\n1 50\n2 50\ntotals: 100\n"
        (self.folder / "old").write_text(whole)
        (self.folder / "new").write_text(whole[: whole.index("2 50")])
        report = self.verdict(2, "gate", "old", "new")
        self.assertIn("cut short at line 4", rows_with(report, "failed")[0]["cause"])

    def test_one_sampled_profile_a_side_gets_a_diff_but_no_verdict(self):
        old, new = (self.profile(f"p{n}", program("split.c"), n, recorder="cpu") for n in (1, 4))
        (row,) = self.verdict(2, "gate", old, new)["rows"]
        self.assertEqual(row["verdict"], "unsure")
        self.assertTrue(row["lines"])
        self.assert_fails(self.reckon("gate", old, "."), 2, "no results")
