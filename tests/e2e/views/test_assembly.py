"""`annotate --asm` and `top --by address`, against arithmetic, objdump and Callgrind."""

import collections
import csv
import json
import os
import re
import shutil
import unittest

from cachegrind_files import SAMPLE
from harness import (
    PROCESSOR,
    RECKON,
    Case,
    compile_to,
    line_of,
    must,
    needs_translator,
    program,
    run,
    source_path,
)
from repositories import RepositoryCase

BARE = ["-nostdlib", "-static"]
ASCII = {**os.environ, "LC_ALL": "C"}
LOOPS = [
    ("mov", 1),
    *[(name, 1000) for name in ("imul", "dec", "jg")],
    ("mov", 1),
    *[(name, 3000) for name in ("xor", "rol", "sub", "jne")],
    ("lea", 1),
    ("ret", 1),
    *[("hlt", 0)] * 40,
]


def objdump(path, function):
    """Each instruction's address and mnemonic."""
    syntax = ["-Mintel"] * (PROCESSOR == "x86_64")
    text = must("objdump", *syntax, "--no-show-raw-insn", f"--disassemble={function}", path)
    return [(f"0x{at}", name) for at, name in re.findall(r"(?m)^ +([0-9a-f]+):\t(\S+)", text)]


def mnemonic(row):
    return row and row["instruction"].split()[0]


class AssemblyCase(Case):
    def show(self, *words):
        return must(RECKON, *words, cwd=self.folder, env=ASCII)

    def refused(self, words, *phrases):
        result = run(RECKON, *words, cwd=self.folder)
        self.assert_fails(result, 2, *phrases)
        self.assertEqual(result.stdout, "")

    def data(self, *words):
        return json.loads(self.show(*words, "--format", "json"))

    def listing(self, *words):
        return self.data("annotate", *words, "--asm")["rows"]

    def count(self, name, *words):
        self.show("count", "-o", name, *words)


@needs_translator
class Counted(AssemblyCase):
    def setUp(self):
        super().setUp()
        self.app = shutil.copy(program("count_loops.S", *BARE), self.folder / "app")
        self.count("old", "./app")

    def rebuild(self):
        os.rename(self.app, self.folder / "kept")
        shutil.copy(program("count_loops.S", *BARE, "-DCHANGED"), self.app)

    def test_each_instruction_has_its_count(self):
        self.count("stacks", "--stacks", "./app")
        self.count("cycles", "--cycles", "./app")
        for name in ("old", "stacks", "cycles"):
            rows = self.listing(name, "work")
            self.assertEqual([(mnemonic(row), row["self"]["Ir"]) for row in rows], LOOPS)
        self.assertEqual([(r["address"], mnemonic(r)) for r in rows], objdump(self.app, "work"))
        starts = [None, *[rows[1]["address"]] * 3, None, *[rows[5]["address"]] * 4, None]
        self.assertEqual([row["loop"] for row in rows[:10]], starts)
        self.assertEqual(rows[9]["line"], line_of("count_loops.S", "after the loops"))
        (work,) = [row for row in self.data("top", "cycles")["rows"] if row["function"] == "work"]
        self.assertEqual(sum(row["self"]["cycles"] for row in rows), work["self"]["cycles"])

    def test_text_and_csv(self):
        text = self.show("annotate", "old", "--asm")
        self.assertRegex(text, r" 1,000 +0x\w+ +/ +imul eax, eax\n")
        self.assertRegex(text, r"count_loops.S:\d+ +lea work.*\n.* 1 +0x\w+ +lea rax")
        self.assertIn("... 36 more", text)
        self.assertEqual(self.show("annotate", "old", "--asm", "--threshold", "0").count("hlt"), 41)
        self.assertRegex(self.show("annotate", "old", "_start", "--asm"), r"call 0x\w+ <work>")
        table = self.show("annotate", "old", "work", "--asm", "--format", "csv").splitlines()
        self.assertEqual([(mnemonic(r), int(r["self_Ir"])) for r in csv.DictReader(table)], LOOPS)

    def test_top_ranks_them(self):
        rows = self.data("top", "old", "--by", "address")["rows"]
        self.assertEqual([row["self"]["Ir"] for row in rows], [3000] * 4 + [1000] * 3 + [1] * 8)
        self.assertEqual(
            [(row["address"], mnemonic(row)) for row in rows[:4]], objdump(self.app, "work")[5:9]
        )

    def test_several_metrics(self):
        self.count("branches", "--branch", "./app")
        for view in (["top", "--by", "address"], ["annotate", "--asm"]):
            text = self.show(*view, "branches", "--metric", "Ir,Bc")
            self.assertRegex(text, r" 3,000 +3,000 +0x\w+ .* jne ")
        words = ["annotate", "branches", "--base", "branches", "--asm", "--metric", "Ir,Bc"]
        self.assertRegex(self.show(*words), r"( *1,000 +1,000 +0x\w+ +\\ +jg 0x\w+){2}\n")

    def test_merged_counts_add_up(self):
        self.show("merge", "old", "old", "-o", "twice")
        rows = self.listing("twice", "work")
        self.assertEqual([row["self"]["Ir"] for row in rows], [2 * count for _, count in LOOPS])

    def test_other_code_is_never_listed(self):
        self.rebuild()
        words = ["annotate", "old", "work", "--asm"]
        self.refused(words, "app has changed", "build id")
        self.refused([*words, "--binary", "app"], "app has changed")
        ranking = self.data("top", "old", "--by", "address")
        self.assertEqual({row["instruction"] for row in ranking["rows"]}, {None})
        self.assertIn("app has changed", ranking["notes"][0])
        os.remove(self.app)
        self.refused(words, "app is gone")
        self.assertEqual(len(self.listing("old", "work", "--binary", "kept")), len(LOOPS))

    def test_a_program_without_a_build_id(self):
        flags = [*BARE, "-Wl,--build-id=none"]
        compile_to(self.app, "count_loops.S", *flags)
        self.count("old", "./app")
        must("strip", "-g", self.app)
        self.assertEqual(len(self.listing("old", "work")), len(LOOPS))
        compile_to(self.app, "count_loops.S", *flags, "-DCHANGED")
        self.refused(["annotate", "old", "work", "--asm"], "its code differs")

    def test_loops_that_swapped_places_stand_side_by_side(self):
        self.rebuild()
        self.count("new", "./app")
        rows = self.listing("new", "work", "--base", "old", "--binary", "kept")
        names = ["mov", "xor", "bswap", "rol", "sub", "jne"]
        names += ["mov", "imul", "dec", "jg", "lea", "ret"]
        self.assertEqual(
            [(mnemonic(row["old"]), mnemonic(row["new"]), row["differs"]) for row in rows[:12]],
            [(None, name, True) if name == "bswap" else (name, name, False) for name in names],
        )
        self.assertEqual(sum(row["old"]["self"]["Ir"] for row in rows if row["old"]), 15004)
        text = self.show("annotate", "new", "--base", "old", "--binary", "kept", "--asm")
        self.assertIn("15,004 -> 18,004", text)
        self.assertRegex(text, r"\+ +3,000 +0x\w+ +: +bswap edi\n")

    def test_one_version_is_listed_if_the_other_is_gone(self):
        self.rebuild()
        self.count("new", "./app")
        listing = self.data("annotate", "new", "work", "--base", "old", "--asm")
        (old,) = [row["old"] for row in listing["rows"] if row["old"]]
        self.assertEqual((old["instruction"], old["self"]["Ir"]), (None, 15004))
        self.assertRegex(listing["notes"][-1], "^old: .*app has changed")

    def test_what_cannot_be_listed_is_explained(self):
        (self.folder / "other.out").write_text(SAMPLE)
        self.refused(["annotate", "other.out", "--asm"], "have addresses")
        self.refused(["top", "other.out", "--by", "address"], "have addresses")
        self.refused(["annotate", "old", "nothing", "--asm"], "'nothing'")
        self.refused(["annotate", "old", "--asm", "--binary", "old"], "not a readable ELF file")
        self.refused(["annotate", "old", "--binary", "app"], "--asm")
        self.refused(["top", "old", "--by", "address", "--sort", "total"], "only self cost")


@needs_translator
class Checked(RepositoryCase):
    def test_the_builds_of_a_check_are_found(self):
        source = source_path("count_loops.S").read_text().replace("$3000", "$300000")
        suite = "build = gcc -g -nostdlib -static a.S -o app\n[loops]\ncommand = ./app\n"
        self.commit({"a.S": source, "reckon.ini": suite})
        self.write("a.S", f"#define CHANGED\n{source}")
        how = {"cwd": self.folder, "env": self.environment}
        words = ["check", "HEAD", "--measure", "count", "-o", "out", "--html", "page.html"]
        self.assert_fails(run(RECKON, *words, **how), 1, "machine code")
        old, new = (f"out/{side}/loops/count.1.reckon" for side in ("old", "new"))
        text = must(RECKON, "annotate", new, "--base", old, "--asm", **how)
        self.assertRegex(text, r" \+ +300,000 .* bswap edi")


class Compiled(AssemblyCase):
    def setUp(self):
        super().setUp()
        self.app = program("count_inlined.c")

    @needs_translator
    @unittest.skipUnless(shutil.which("valgrind"), "valgrind is not installed")
    def test_counts_are_those_of_callgrind(self):
        options = ["--dump-instr=yes", "--compress-pos=no", "--compress-strings=no"]
        options += ["--tool=callgrind", "--callgrind-out-file=peer"]
        must("valgrind", *options, self.app, "1234", cwd=self.folder)
        (body,) = re.findall(r"(?s)\nfn=work\n(.*?)\n\n", (self.folder / "peer").read_text())
        expected = collections.Counter()
        for address, cost in re.findall(r"(?m)^(0x\w+) \d+ (\d+)$", body):
            expected[address] += int(cost)
        self.count("out", self.app, "1234")
        rows = self.listing("out", "work")
        self.assertEqual({r["address"]: r["self"]["Ir"] for r in rows if r["self"]["Ir"]}, expected)

    @needs_translator
    def test_an_inlined_function(self):
        self.count("out", self.app, "1234")
        (row,) = self.listing("out", "mix")
        self.assertEqual((mnemonic(row), row["self"]["Ir"]), ("imul", 1234))
        self.assertEqual(row["inlined_into"], "work")
        self.assertEqual(row["line"], line_of("count_inlined.c", "the product"))
        self.assertIn("the product", row["source"])

    def test_samples_fall_in_the_loop(self):
        self.show("cpu", "-o", "out", self.app, "100000000")
        rows = self.listing("out", "work")
        self.assertEqual([r["address"] for r in rows], [at for at, _ in objdump(self.app, "work")])
        (work,) = [row for row in self.data("top", "out")["rows"] if row["function"] == "work"]
        in_loop = sum(row["self"]["samples"] for row in rows if row["loop"])
        self.assertGreater(in_loop, 0.7 * work["total"]["samples"])
