"""The lines that a verdict names, and the edits that lead to them."""

import json
import shutil
from pathlib import Path

from harness import HAS_TRANSLATOR, must, needs_translator, new_folder
from repositories import LOOP, ONCE, RepositoryCase, total, work

BUILD = "cc -g -O1 src/p.c -o p"
COUNT = ("--measure", "count", "--runs", "1")
HEADER = """#pragma once
/* Limits. */
#define ROUNDS 100000
#define UNUSED 1
struct item {
    long value;
    char padding[8];
};
"""
PROGRAM = """#include "p.h"
volatile long sum;
volatile long limit;
struct item items[2];

__attribute__((noinline)) void prepare(void)
{
    limit = 1000;
}

__attribute__((noinline)) void add_up(void)
{
    for (long i = 0; i < ROUNDS; i++) sum += i;
}

__attribute__((noinline)) void wait_for(long count)
{
    __asm__ volatile("LOOP" : "+r"(count));
}

__attribute__((noinline)) void repeat(void)
{
    long times = 20000;
    sum = 0;
    __asm__ volatile("LOOP" : "+r"(times));
}

__attribute__((noinline)) void clear(void)
{
    for (int i = 0; i < 3000; i++) { items[i & 1] = (struct item){.value = i}; sum++; }
}

int main(void)
{
    prepare();
    add_up();
    wait_for(limit);
    repeat();
    clear();
    return 0;
}
""".replace("LOOP", LOOP)
if not HAS_TRANSLATOR:
    # Only the saved results are tested then, which need line 13 to grow with ROUNDS.
    PROGRAM = PROGRAM.replace("for (long i = 0; i < ROUNDS; i++) sum += i;", work("ROUNDS"))
FILES = {"src/p.c": PROGRAM, "src/p.h": HEADER}
MORE_ROUNDS = ("ROUNDS 100000", "ROUNDS 200000")
OTHER_EDITS = (("UNUSED 1", "UNUSED 2"), ("return 0;", "return 0 * 1;"))


def place(line):
    return Path(line["file"]).name, line["line"]


class BlameCase(RepositoryCase):
    def change(self, *replacements):
        for name, text in FILES.items():
            for old, new in replacements:
                text = text.replace(old, new)
            self.write(name, text)

    def lines(self, status=1, build=BUILD):
        report = self.verdict(status, "check", "HEAD", *COUNT, "--build", build, "--", "./p")
        return total(report, "Ir")["lines"]

    def gate(self, *words, **how):
        result = self.reckon("gate", *words, **how)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        return " ".join(result.stdout.split())


@needs_translator
class LeadingEdits(BlameCase):
    def setUp(self):
        super().setUp()
        self.commit(FILES)

    def test_a_macro_in_a_header_without_code(self):
        self.change(MORE_ROUNDS, *OTHER_EDITS)
        (line,) = self.lines()
        self.assertEqual((place(line), place(line["edited_call"])), (("p.c", 13), ("p.h", 3)))

    def test_a_function_that_is_no_longer_called_keeps_its_name(self):
        self.change(("    add_up();\n", ""))
        self.assertEqual(self.lines(status=0)[0]["function"], "add_up")

    def test_a_declaration(self):
        self.change(("volatile long sum", "volatile __int128 sum"), *OTHER_EDITS)
        self.assertEqual(place(self.lines()[0]["edited_call"]), ("p.c", 2))

    def test_the_padding_of_a_type(self):
        self.change(("padding[8]", "padding[4000]"), *OTHER_EDITS)
        self.assertEqual(place(self.lines()[0]["edited_call"]), ("p.h", 7))

    def test_a_bound_in_the_same_function(self):
        self.change(("times = 20000", "times = 90000"), *OTHER_EDITS)
        self.assertEqual(place(self.lines()[0]["edited_call"]), ("p.c", 23))

    def test_the_only_edit_besides_comments(self):
        self.change(("limit = 1000", "limit = 90000"), ("Limits", "Sizes"), ("0;\n", "0; // a\n"))
        self.assertEqual(place(self.lines()[0]["edited_call"]), ("p.c", 8))

    def test_a_removed_line(self):
        self.commit({"src/p.c": PROGRAM.replace("= 1000;", "= 90000;\n    limit = 1000;")})
        self.change(("limit = 1000", "limit = 90000"))
        edit = self.lines()[0]["edited_call"]
        self.assertEqual((edit["line"], edit["old_line"]), (None, 9))
        self.assertEqual(edit["old_source"], "limit = 1000;")

    def test_none_is_guessed_among_many(self):
        self.change(("limit = 1000", "limit = 90000"), *OTHER_EDITS)
        self.assertIsNone(self.lines()[0]["edited_call"])

    def test_an_improvement_has_its_edit_too(self):
        self.change(("ROUNDS 100000", "ROUNDS 10000"))
        self.assertEqual(place(self.lines(0)[0]["edited_call"]), ("p.h", 3))


@needs_translator
class Sums(BlameCase):
    def test_cost_that_has_moved_is_shown_with_its_counterpart(self):
        self.commit(FILES)
        self.change(("ROUNDS 100000", "ROUNDS 1000"), ("times = 20000", "times = 450000"))
        report = self.verdict(1, "check", "HEAD", *COUNT, "--build", BUILD, "--", "./p")
        row = total(report, "Ir")
        changes = [line["new"]["Ir"] - line["old"]["Ir"] for line in row["lines"]]
        self.assertEqual([change > 0 for change in changes], [True, False])
        self.assertAlmostEqual(sum(changes), row["new"] - row["old"], delta=2000)


class SavedResults(BlameCase):
    def setUp(self):
        super().setUp()
        self.commit({**FILES, ".gitignore": "p\n"})
        self.results = new_folder()
        self.sides = (self.results / "old", self.results / "new")

    def save_check(self):
        self.change(MORE_ROUNDS)
        self.verdict(1, "check", "HEAD", "-o", self.results, *ONCE, "--build", BUILD, "--", "./p")

    def bench(self, folder):
        result = self.reckon("bench", "-o", folder, *ONCE, "--build", BUILD, "--", "./p")
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_told(self, *words, **how):
        text = self.gate(*self.sides, *words, **how)
        self.assertIn("from src/p.c:13, through the edit at src/p.h:3", text)
        self.assertIn("was: #define ROUNDS 100000 now: #define ROUNDS 200000", text)

    def test_those_of_a_check_from_any_folder(self):
        self.save_check()
        for folder in self.folder, self.folder / "src", new_folder():
            self.assert_told(cwd=folder)
        for path in self.results.rglob("result.json"):
            self.assertNotIn("ROUNDS", path.read_text())

    def test_the_kept_copy_serves_after_a_further_edit(self):
        self.save_check()
        self.change(("ROUNDS 100000", "ROUNDS 7"))
        self.assert_told(cwd=new_folder())

    def test_those_of_bench_with_uncommitted_edits(self):
        self.sides = (self.folder / "before", self.folder / "after")
        self.bench(self.sides[0])
        self.change(MORE_ROUNDS)
        self.bench(self.sides[1])
        self.assert_told()
        self.assert_told(cwd=new_folder())

    def test_those_of_bench_in_a_clone(self):
        self.bench(self.sides[0])
        self.change(MORE_ROUNDS)
        self.commit({})
        self.bench(self.sides[1])
        self.assert_told()
        # No hash covers the header, and nothing but the result names its repository.
        self.assertNotIn("#define", self.gate(*self.sides, cwd=new_folder()))
        self.commit({"src/p.h": "\n", "src/p.c": "\n"})
        clone = new_folder() / "clone"
        must("git", "clone", "--quiet", self.folder, clone)
        shutil.rmtree(self.folder / ".git")
        self.assert_told(cwd=clone)
        self.assert_told("--source", clone, cwd=new_folder())

    def test_a_result_cannot_name_a_file_whose_text_it_does_not_know(self):
        self.save_check()
        self.put({"src/secret.h": "#define ROUNDS secret\nint a;\nint b;\nint c;\n"})
        for side, digest in zip(self.sides, (None, "0123456789abcdef"), strict=True):
            path = side / "p" / "result.json"
            result = json.loads(path.read_text())
            result["origin"]["changed_files"] = {"src/secret.h": digest}
            path.write_text(json.dumps(result))
        self.assertNotIn("secret", self.gate(*self.sides, cwd=new_folder()))


@needs_translator
class MappedPaths(BlameCase):
    def test_the_edit_is_found_under_any_prefix(self):
        self.commit(FILES)
        self.change(("sum += i;", "sum += i * sum;"))
        for build in (
            f"{BUILD} -ffile-prefix-map=$PWD=/build/app",
            f"{BUILD} -ffile-prefix-map=$PWD=.",
            f"{BUILD} -fdebug-prefix-map=$PWD=",
            "cd src && cc -g -O1 -ffile-prefix-map=$PWD=/build/app p.c -o p && ln -sf src/p ../p",
        ):
            with self.subTest(build):
                line = self.lines(build=build)[0]
                self.assertEqual((place(line), line["edited"]), (("p.c", 13), True))
                self.assertIn("i * sum", line["source"])


class GoRuntime(BlameCase):
    def owners(self, root, leaf="strconv/itoa.go", function="strconv.Itoa"):
        self.write(
            "go.callgrind",
            "# callgrind format\nevents: Ir\nfl=/p/main.go\nfn=main.main\n8 1\n"
            f"cfl={root}{leaf}\ncfn={function}\ncalls=1 5\n8 100\n"
            f"fl={root}{leaf}\nfn={function}\n5 100\n",
        )
        result = self.reckon("top", "go.callgrind", "--by", "line", "--format", "json")
        return place(json.loads(result.stdout)["rows"][0])

    def test_it_is_recognised_wherever_it_is_installed(self):
        for root in "/home/u/sdk/go1.22.1/src/", "/opt/conda/envs/a/go/src/", "/opt/g/src/", "":
            with self.subTest(root):
                self.assertEqual(self.owners(root), ("main.go", 8))
                self.assertEqual(self.owners(root, "runtime/asm_amd64.s", "gogo"), ("main.go", 8))

    def test_a_projects_folder_of_the_same_name_is_its_own(self):
        for function in "example.org/p/src/net.Dial", "go.example.org/net.Dial":
            self.assertEqual(self.owners("/p/src/", "net/dial.go", function), ("dial.go", 5))
