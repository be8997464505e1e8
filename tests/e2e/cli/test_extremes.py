"""Very long runs, awkward names in recordings and reports, and the order of a check's runs."""

import csv
import io
import os
import resource
import shutil

from harness import (
    RECKON,
    SLOWDOWN,
    Case,
    Profile,
    available,
    must,
    new_folder,
    not_sanitized,
    program,
)
from repositories import RepositoryCase


class LongRuns(Case):
    recorder = "heap"

    @not_sanitized
    def test_memory_follows_the_stacks_of_100_million_allocations(self):
        def confine():
            resource.setrlimit(resource.RLIMIT_AS, (10**8, 10**8))
            # This bounds the memory that the agent shares.
            resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))

        rounds = 10**7 // SLOWDOWN**2
        profile = self.record([], program("crowd.c"), "pairs", rounds, preexec_fn=confine)
        rows = profile.rows("--by", "line", "--metric", "allocations")
        counts = [row["self"]["allocations"] for row in rows]
        self.assertEqual([count for count in counts if count], [rounds] * 10)
        self.assertEqual(profile.notes, "")
        self.assertLess(self.output.stat().st_size, 100_000)


class Names(Case):
    def test_bytes_that_are_not_text_in_a_recording(self):
        # The kernel cuts a task's name after 15 bytes.
        path = self.folder / "\udcff" / os.fsdecode(("é" * 8).encode())
        path.parent.mkdir()
        shutil.copy(program("crowd.c", "-g0"), path)
        must("objcopy", "--redefine-sym=member=f\udcff", "--redefine-sym=alone=f\udcfe", path)
        for words in available("cpu --wall", "heap", "count --stacks"):
            self.recorder, *options = words.split()
            with self.subTest(self.recorder):
                profile = self.record(options, path, "alone")
                # Encoding fails on any byte that was not UTF-8.
                profile.result.stderr.encode()
                names = {row["function"] for row in profile.rows("--leaf", "-n", 0)}
                self.assertIn("f\\xFE", names)
                self.assertTrue(self.recorder == "cpu" or "f\\xFF" in names)
                threads = [row["thread"] for row in profile.rows("--by", "thread")]
                self.assertIn("é" * 7 + "\\xC3", threads)
                for form in "text", "csv", "markdown":
                    for by in "function", "module", "process":
                        must(RECKON, "top", self.output, "--by", by, "--format", form).encode()
        exported = self.folder / "exported"
        for form in "folded", "callgrind", "pprof":
            must(RECKON, "convert", self.output, "--to", form, "-o", exported)
            names = {row["function"] for row in Profile(exported).functions}
            self.assertLessEqual({"f\\xFE", "f\\xFF"}, names)
        page = self.folder / "page.html"
        must(RECKON, "html", self.output, "-o", page)
        page.read_bytes().decode()

    def test_a_long_name_is_shortened_before_it_is_escaped(self):
        name = "f<" + "std::pair<A&, B|C>, " * 50 + "int>(T&)"
        path = self.folder / "long.folded"
        path.write_text(f"{name} 5\n")
        self.assertIn(" f<…>(T&)", must(RECKON, "top", path, env={"LC_ALL": "C.UTF-8"}))
        markdown = must(RECKON, "top", path, "--format", "markdown", env={"LC_ALL": "C.UTF-8"})
        self.assertRegex(markdown, r"\| f&lt;[^|<>]*…[^|<>]*&gt;\(T&amp;\) \|")
        cells = must(RECKON, "top", path, "--format", "csv")
        self.assertIn(name, list(csv.reader(io.StringIO(cells)))[1])


class Order(RepositoryCase):
    def test_the_sides_of_a_check_take_turns_at_going_first(self):
        log = new_folder() / "log"
        self.commit({"run.sh": f"printf o >>{log}\n"})
        self.put({"run.sh": f"printf n >>{log}\n"})
        limits = ["--measure", "time", "--runs", "8", "--threshold", "time=1000000%"]
        self.verdict(0, "check", "HEAD", *limits, "--", "sh", "run.sh")
        # Runs that are not timed can come before and after.
        runs = log.read_text()
        pairs = [runs[i : i + 2] for i in range(len(runs))]
        stretches = [sorted(pairs[start : start + 16 : 2]) for start in range(len(runs))]
        self.assertIn(["no"] * 4 + ["on"] * 4, stretches, runs)
