"""`reckon valgrind --tool=callgrind`, against Callgrind and against arithmetic."""

import re
from collections import Counter

from counting import calls_program, spun
from harness import RECKON, Case, Profile, compile_to, must, needs_translator, run


class Part:
    """A part of a file that has no compressed names."""

    def __init__(self, text):
        self.header = dict(re.findall(r"(?m)^(?:desc: )?(\w+): +(.*)$", text))
        positions = len(self.header["positions"].split())
        self.own, self.calls, self.inclusive = Counter(), Counter(), Counter()
        self.by_position = Counter()
        names, call = {}, None
        for line in text.splitlines():
            key, _, value = line.partition("=")
            if key == "calls":
                call = (names["fn"], names["cfn"])
                self.calls[call] += int(value.split()[0])
            elif line[:1].isdigit():
                cost = int([*line.split(), 0][positions])
                if call:
                    self.inclusive[call] += cost
                else:
                    self.own[names["fn"]] += cost
                    self.by_position[names["fn"], line.split()[0]] += cost
                call = None
            else:
                names[key] = value


@needs_translator
class Callgrind(Case):
    def play(self, *words, tool=(RECKON, "valgrind"), subject=None):
        """Maps the suffix of each file to its parts."""
        for old in self.folder.glob("out*"):
            old.unlink()
        options = [word for word in words if str(word).startswith("-")]
        options += ["--compress-strings=no", "--compress-pos=no"]
        self.result = run(
            *tool,
            "--tool=callgrind",
            "--callgrind-out-file=out",
            *options,
            subject or calls_program(),
            *(word for word in words if word not in options),
            cwd=self.folder,
        )
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        return {
            path.name[3:]: [
                Part(text) for text in re.split(r"(?m)^(?=part:)", path.read_text())[1:]
            ]
            for path in self.folder.glob("out*")
        }

    def spins(self, *words):
        """The cost of `spin` in each file."""
        return {suffix: part.own["spin"] for suffix, (part,) in self.play(*words).items()}

    def test_calls_and_inclusive_costs_are_callgrinds(self):
        source = self.folder / "subject.c"
        source.write_text("""
            #include <stdlib.h>
            #define CALLED __attribute__((noipa))
            static volatile int sink;
            CALLED int odd(int n);
            CALLED int even(int n) { return n ? odd(n - 1) + (sink = 0) : 1; }
            CALLED int odd(int n) { return n ? even(n - 1) + (sink = 0) : 0; }
            CALLED int tail(int n) { sink = n; return even(n); }
            CALLED int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
            CALLED void sort(int *all) { qsort(all, 200, sizeof *all, order); sink = 0; }
            int main(void) {
                int all[200];
                for (int i = 0; i < 200; i++)
                    all[i] = tail(i % 9) + i * 37 % 101;
                sort(all);
            }""")
        subject = compile_to(self.folder / "subject", str(source), "-gdwarf-4", "-Wl,-z,now")
        options = ["--toggle-collect=main", "--vex-guest-chase=no"]
        (theirs,) = self.play(*options, tool=["valgrind"], subject=subject)[""]
        (ours,) = self.play(*options, subject=subject)[""]
        calls = [call for call in theirs.calls if re.match("even|odd|tail|main", call[0])]
        self.assertIn(("even'2", "odd'2"), calls)
        for call in calls:
            with self.subTest(call):
                self.assertEqual(ours.calls[call], theirs.calls[call])
                self.assertAlmostEqual(ours.inclusive[call] / theirs.inclusive[call], 1, delta=0.01)
        comparisons = [
            sum(count for call, count in part.calls.items() if call[1] == "order")
            for part in (ours, theirs)
        ]
        self.assertEqual(*comparisons)

    def test_what_is_collected(self):
        outer = spun(1000) + spun(100)
        for words, expected in (
            (["nested"], spun(10) + 2 * outer + spun(100)),
            (["nested", "--toggle-collect=out*"], 2 * outer),
            (["nested", "--toggle-collect=outer", "--collect-atstart=yes"], spun(10) + spun(100)),
            (
                ["nested", "--toggle-collect=outer", "--toggle-collect=inner"],
                2 * spun(1000) + spun(100),
            ),
            (["toggles"], spun(10) + spun(100)),
            (["toggles", "--collect-atstart=no"], spun(10000) + outer),
            (["toggles", "--toggle-collect=inner"], spun(10000) + spun(1000) + spun(100)),
            (["nested", "--instr-atstart=no"], 0),
        ):
            with self.subTest(words):
                self.assertEqual(self.spins(*words), {"": expected})

    def test_dumps(self):
        expected = [spun(100), spun(1000), spun(10000)]
        triggers = ["Client Request: hundred", "Client Request", "Program termination"]
        files = self.play("dumps", "--instr-atstart=no")
        apart = files[".1"] + files[".2"] + files[""]
        for parts in apart, self.play("dumps", "--combine-dumps=yes")[""]:
            self.assertEqual([part.own["spin"] for part in parts], expected)
            self.assertEqual([part.header["Trigger"] for part in parts], triggers)
            self.assertEqual([part.header["part"] for part in parts], ["1", "2", "3"])
        self.assertEqual(Profile(self.folder / "out").costs("Ir")["spin"], sum(expected))

    def test_functions_that_dump_and_zero(self):
        outer = spun(1000) + spun(100)
        self.assertEqual(
            self.spins("nested", "--zero-before=outer", "--dump-after=outer"),
            {".1": outer, ".2": outer, "": 0},
        )
        self.assertEqual(
            self.spins("nested", "--dump-before=outer"),
            {".1": spun(10), ".2": outer + spun(100), "": outer},
        )
        # Each round is a recursion, and is left by longjmp.
        parts = self.play("long_jumps", "--dump-after=jump*", "--combine-dumps=yes")[""]
        self.assertEqual([part.calls["jumper", "jumper'2"] for part in parts], 8 * [1] + [0])
        self.assertEqual(parts[0].header["Trigger"], "--dump-after=jumper")

    def test_threads_with_the_options_of_gungraun(self):
        options = """--error-exitcode=0 --trace-children=yes --fair-sched=try --I1=32768,8,64
            --D1=32768,8,64 --LL=8388608,16,64 --cache-sim=yes --dump-line=yes --dump-instr=no
            --combine-dumps=no --separate-threads=yes --toggle-collect=work*"""
        files = self.play("threads", *options.split())
        self.assertEqual(
            {suffix: part.calls["worker", "first"] for suffix, (part,) in files.items()},
            {"-01": 0, "-02": 1000, "-03": 2000, "-04": 3000},
        )
        header = files["-03"][0].header
        self.assertEqual(header["events"], "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw")
        self.assertEqual((header["thread"], header["summary"]), ("3", header["totals"]))
        total = sum(int(part.header["totals"].split()[0]) for (part,) in files.values())
        self.assertRegex(self.result.stderr, rf"(?s)Collected : {total} .*I   refs: +{total:,}\n")

    def test_addresses(self):
        (part,) = self.play("sized", 3, 50, "--dump-instr=yes", "--dump-line=no")[""]
        start = int(re.search(r"(?m)^(\w+) t spin$", must("nm", calls_program()))[1], 16)
        self.assertEqual(
            {
                int(at, 16) - start: n
                for (name, at), n in part.by_position.items()
                if name == "spin"
            },
            {0: 150, 3: 150, 5: 3},
        )

    def test_callers_in_names_and_skipped_functions(self):
        self.assertEqual(self.play("nested", "--separate-callers=1")[""][0].own["spin'outer"], 4002)
        (part,) = self.play("nested", "--fn-skip=inner")[""]
        self.assertEqual((part.calls["outer", "spin"], part.own["inner"]), (4, 0))

    def test_a_further_file_replaces_only_a_profile(self):
        (self.folder / "out.1").write_text("precious")
        words = ["--tool=callgrind", "--callgrind-out-file=out", calls_program(), "dumps"]
        self.assertEqual(run(RECKON, "valgrind", *words, cwd=self.folder).returncode, 125)
        self.assertEqual((self.folder / "out.1").read_text(), "precious")
