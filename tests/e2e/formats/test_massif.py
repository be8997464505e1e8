"""Opening and writing massif.out, and ms_print beside the original."""

import random

from harness import RECKON, SLOWDOWN, Profile, line_of, must, on_a_terminal, run
from imported_files import ImportCase, corpus
from massif_files import SAMPLE, document, from_massif, node, snapshot


class Opening(ImportCase):
    def test_the_corpus(self):
        for path, expected in corpus("massif"):
            with self.subTest(path.name):
                profile = Profile(path)
                rows = profile.rows("--leaf")
                total = int(expected["total"])
                self.assertEqual(profile.totals, {expected["metric"]: total})
                self.assertEqual(sum(row["self"]["peak_bytes"] for row in rows), total)
                self.assertEqual(sum(profile.stacks().values()), total)
                self.assertEqual(
                    "[unattributed]" in profile.notes, "marked peak" in expected["how"]
                )
                if expected["top_function"]:
                    self.assertEqual(rows[0]["function"], expected["top_function"])
                    self.assertEqual(rows[0]["self"]["peak_bytes"], int(expected["top_self"]))

    def test_a_run_of_massif_is_charged_to_the_programs_own_lines(self):
        rows = Profile(from_massif("--peak-inaccuracy=0")).rows("--by", "line")
        for row, size in zip(rows[:2], (300_000, 200_000), strict=True):
            self.assertEqual(
                (row["file"], row["line"], row["self"]["peak_bytes"]),
                ("containers.cpp", line_of("containers.cpp", f"{size:,} bytes"), size),
            )

    def test_a_peak_without_stacks_borrows_only_what_can_have_lasted(self):
        def snapshot(number, size, tree="empty"):
            sizes = f"mem_heap_B={size}\nmem_heap_extra_B=0\nmem_stacks_B=0"
            return f"snapshot={number}\ntime={number}\n{sizes}\nheap_tree={tree}\n"

        tree = "peak\nn2: 80 (heap)\n n0: 50 0x1: big (a.c:1)\n n0: 30 0x2: small (a.c:2)"
        for lowest, expected in (
            (90, {"big": 50, "small": 30, "[unattributed]": 20}),
            (70, {"big": 40, "small": 20, "[unattributed]": 40}),
            (0, {"[unattributed]": 100}),
        ):
            for step in 1, -1:
                states = [(80, tree), (lowest,), (100,)][::step]
                text = "".join(snapshot(number, *state) for number, state in enumerate(states))
                profile = Profile(self.write(f"desc: none\ncmd: a\ntime_unit: ms\n{text}"))
                found = {row["function"]: row["self"]["peak_bytes"] for row in profile.rows()}
                self.assertEqual(found, expected)
                self.assertIn("has no stacks in this file", profile.notes)

    def test_files_as_people_save_them(self):
        clean = must(RECKON, "timeline", "--format", "json", self.write(SAMPLE))
        for name, text in {
            "CRLF": SAMPLE.replace("\n", "\r\n"),
            "byte-order mark": "\ufeff" + SAMPLE,
            "no last newline": SAMPLE.rstrip(),
            "blank rows": SAMPLE.replace("\n", "\n\n"),
            "trailing spaces": SAMPLE.replace("\n", " \t\n"),
            "indented": SAMPLE.replace("\n", "\n    "),
            "title": "Heap of the nightly run\n\n" + SAMPLE,
            "letter case": SAMPLE.replace("cmd", "CMD").replace("_B=", "_b=").replace(": B", ": b"),
        }.items():
            with self.subTest(name):
                self.assertEqual(
                    must(RECKON, "timeline", "--format", "json", self.write(text)), clean
                )

    def test_what_cannot_be_read_names_the_file_and_the_cause(self):
        for content, cause in (
            (SAMPLE.encode("utf-16"), "UTF-16"),
            (SAMPLE.replace("\n", "\r"), "end in CR"),
            (SAMPLE.replace("time=0", "time=\0"), "line 7: it holds a NUL byte"),
            (SAMPLE.replace("time=1000", "time=1,000"), "line 15: time= needs a whole number"),
            (SAMPLE + "x" * (17 << 20), "limit of 16 MiB"),
        ):
            for command in ("top", "ms_print"):
                self.assert_refused(content, cause, command=command)

    def test_half_a_file_is_marked_as_partial(self):
        path = self.write(SAMPLE[: len(SAMPLE) // 2])
        profile = Profile(path)
        self.assertEqual(profile.totals, {"peak_bytes": 1000})
        self.assertIn("cut short", profile.notes)
        self.assert_fails(run(RECKON, "ms_print", path), 2, "cut short")

    def test_a_command_may_be_long_or_hold_newlines(self):
        for command in ("ld" + " a.o" * 50_000, "sh -c true\ntrue"):
            path = self.write(document(snapshot(0, 0), command=command))
            self.assertEqual(Profile(path).facts["command"], command)

    def test_the_newest_file_is_found_by_its_content(self):
        self.write(SAMPLE, "anything.txt")
        self.assertTrue(must(RECKON, "top", cwd=self.folder).startswith("./app input\n"))


class Converting(ImportCase):
    def assert_survives(self, path):
        must(RECKON, "convert", path, "--to", "reckon", "-o", self.output)
        text = must(RECKON, "convert", self.output, "--to", "massif", "-o", "-")
        self.assertEqual(text.rstrip("\n"), path.read_text().rstrip("\n"))

    def test_the_corpus_comes_back_unchanged(self):
        for path, _ in corpus("massif"):
            with self.subTest(path.name):
                self.assert_survives(path)

    def test_runs_of_massif_come_back_unchanged(self):
        self.assert_survives(from_massif("--threshold=0", "--stacks=yes"))
        self.assert_survives(from_massif("--pages-as-heap=yes"))

    def test_a_threshold_folds_small_branches(self):
        text = must(RECKON, "convert", "-", "--to=massif", "-o-", "--threshold=25", input=SAMPLE)
        self.assertIn("\n n0: 1000 in 1 place, below massif's threshold (25.00%)\n", text)

    def test_ms_print_shows_the_whole_of_a_name_with_a_hash(self):
        path = self.write(document(snapshot(1, 8, node(8, "0x1: {closure#0} (main.rs:4)"))))
        must(RECKON, "convert", path, "--to", "massif", "-o", self.output)
        self.assertIn("0} (main.rs:4)", must("ms_print", self.output))
        self.assertEqual(Profile(self.output).functions[0]["function"], "{closure#0}")

    def test_a_failure_leaves_the_output_alone(self):
        self.output.write_text("precious")
        for text, options, cause in (
            (SAMPLE.replace("peak", "top"), ["--to=massif"], "heap_tree="),
            (SAMPLE, ["--to=massif", "--process=other"], "no process 'other'"),
            (SAMPLE, ["--to=reckon", "--threshold=2"], "does not apply"),
            (SAMPLE, [], "--to is needed"),
        ):
            result = run(RECKON, "convert", "-", "-o", self.output, *options, input=text)
            self.assert_fails(result, 2, cause)
        self.assertEqual(list(self.folder.iterdir()), [self.output])
        self.assertEqual(self.output.read_text(), "precious")


def random_children(generator, size, depth=0):
    count = generator.choice([0, 1, 1, 2, 5]) if depth < 4 else 0
    choices = [0, size // 100, size // 2, generator.randint(0, size)]
    cuts = [0, *sorted(generator.choices(choices, k=max(count - 1, 0))), size]
    labels = ["0x1: f (a.c:1)", "0x2: {lambda#1} (b.c:2)", " padded "]
    return [
        node(part, generator.choice(labels), *random_children(generator, part, depth + 1))
        for part in (cuts[i + 1] - cuts[i] for i in range(count))
    ]


def random_document(generator):
    largest = generator.choice([0, 3, 100, 1023, 7000, 10**6, 10**13])
    longest_step = generator.choice([0, 1, 50, 10**3, 10**6, 10**11])
    snapshots = []
    time = 0
    for _ in range(generator.randint(1, 30)):
        time += generator.randint(0, longest_step)
        useful = generator.randint(0, largest)
        kind = generator.choices(["empty", "detailed", "peak"], [5, 2, 1])[0]
        children = random_children(generator, useful)
        extras = {"overhead": useful // 9, "stacks": generator.choice([0, largest // 3])}
        snapshots.append(snapshot(time, useful, *children, kind=kind, **extras))
    return document(*snapshots, unit=generator.choice(["i", "ms", "B"]))


class MsPrint(ImportCase):
    def assert_same(self, *arguments):
        self.assertEqual(must(RECKON, "ms_print", *arguments), must("ms_print", *arguments))

    def test_the_corpus(self):
        for path, _ in corpus("massif"):
            with self.subTest(path.name):
                self.assert_same(path)
                self.assert_same("--threshold=0", "--x=131", path, "--y=7")

    def test_runs_of_massif(self):
        self.assert_same("--threshold=0.1%", from_massif("--threshold=0", "--stacks=yes"))
        self.assert_same(from_massif("--pages-as-heap=yes"), "ignored")

    def test_generated_files(self):
        for seed in range(150 // SLOWDOWN):
            generator = random.Random(seed)
            with self.subTest(seed=seed):
                self.assert_same(
                    f"--x={generator.choice([4, 72, 1000, generator.randint(4, 200)])}",
                    f"--y={generator.choice([4, 20, generator.randint(4, 100)])}",
                    f"--threshold={generator.choice([0, 0.005, 1, 12.5, 50, 100])}",
                    self.write(random_document(generator)),
                )

    def test_a_profile_is_printed_as_its_export(self):
        must(
            RECKON, "convert", from_massif("--peak-inaccuracy=0"), "--to=reckon", "-o", self.output
        )
        ours = must(RECKON, "ms_print", self.output)
        # Under the same name, which the report shows.
        source = self.output.rename(self.folder / "source.reckon")
        must(RECKON, "convert", source, "--to=massif", "-o", self.output)
        self.assertEqual(ours, must("ms_print", self.output))

    def test_a_link_acts_as_the_tool(self):
        (self.folder / "ms_print").symlink_to(RECKON)
        path = self.write(SAMPLE)
        self.assertEqual(must(self.folder / "ms_print", path), must("ms_print", path))

    def test_options_out_of_range(self):
        for option in ("--x=3", "--y=1001", "--threshold=101"):
            self.assert_fails(run(RECKON, "ms_print", option, self.write(SAMPLE)), 2, "needs a")

    def test_control_bytes_are_escaped_for_a_terminal_only(self):
        path = self.write(document(snapshot(1, 8, node(8, "0x1: \x1b[2J (a.c:4)"))))
        self.assert_same(path)
        text = on_a_terminal(RECKON, "ms_print", "--y=4", path)
        self.assertIn(b"0x1: \\x1B[2J (a.c:4)", text)
