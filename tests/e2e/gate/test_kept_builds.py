"""A second check compiles only what has changed, and never runs a stale build."""

import os
import random
import signal
from pathlib import Path

from harness import (
    RECKON,
    SLOWDOWN,
    must,
    new_folder,
)
from repositories import EXACT, WORK, LoopCase, builds_much, git, looping, total

SUM = """#include "a.h"
#include "made.h"
#include <outside.h>
long part(void);
long extra;
""" + looping("(A + MADE + OUTSIDE + FLAG + STAMPED + part() + extra)")
# It forgets every header, the flags, and that a source may go.
CARELESS = """STAMPED := $(shell cat stamped)
CFLAGS = -g -O1 -Ifirst -Isecond -I$(INCLUDE) -DFLAG={flag} -DSTAMPED=$(STAMPED) -DPART=$(PART)
p: $(patsubst %.c,%.o,$(wildcard *.c))
\tcc $^ -o p
p.o: | made.h
made.h:
\tcat made.in | sed 's/^/#define MADE /' >$@
"""
EXTRA = "extern long extra;\n__attribute__((constructor)) static void add(void) { extra += 70; }\n"


class KeptCase(LoopCase):
    def setUp(self):
        super().setUp()
        self.cache = new_folder()
        self.environment["XDG_CACHE_HOME"] = str(self.cache)

    def places(self):
        return sorted((self.cache / "reckon/builds").iterdir())

    def logging(self, compiler):
        """A compiler that notes what it is asked to compile."""
        self.log = new_folder() / "log"
        path = new_folder() / "compiler"
        path.write_text(f'#!/bin/sh\necho "$@" >>{self.log}\nexec {compiler} "$@"\n')
        path.chmod(0o755)
        return path

    def compiled(self, suffix=".c"):
        words = self.log.read_text().split() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [Path(word).name for word in words if word.endswith(suffix)]


class Incremental(KeptCase):
    files = {"p.c": looping(1000), "a.c": "int a;\n", "b.c": '#include "b.h"\n', "b.h": "int b;\n"}

    def assert_incremental(self, build, program):
        self.compare(0, program, build=build)
        self.assertEqual(self.compiled().count("a.c"), 2)
        self.put({"p.c": looping(2000), "NOTES": "A new document.\n"})
        self.assert_added_rounds(self.compare(1, program, build=build), 1000000)
        self.assertEqual(self.compiled(), ["p.c"])
        self.commit({"b.h": "int b = 1;\n"})
        self.compare(0, program, build=build)
        self.assertEqual(sorted(self.compiled()), ["b.c", "b.c", "p.c"])
        self.compare(0, program, build=build, options=["--fresh"])
        self.assertEqual(self.compiled().count("a.c"), 2)

    def test_make(self):
        rules = f"CC = {self.logging('cc')}\nCFLAGS = -g -MMD\np: p.o a.o b.o\n-include p.d b.d\n"
        self.commit(self.files | {"Makefile": rules})
        self.assert_incremental("make -j2", "./p")

    def test_a_build_that_was_restored_from_an_archive(self):
        self.commit({**self.files, "Makefile": "p: p.o a.o b.o\n"})
        build = f"make CC={self.logging('cc')} CFLAGS=-g"
        self.compare(0, "./p", build=build)
        self.compiled()
        archive = new_folder() / "cache.tar"
        must("tar", "--posix", "--remove-files", "-cf", archive, "reckon", cwd=self.cache)
        must("tar", "-xf", archive, cwd=self.cache)
        self.put({"p.c": looping(2000)})
        self.assert_added_rounds(self.compare(1, "./p", build=build), 1000000)
        self.assertEqual(self.compiled(), ["p.c"])

    @builds_much
    def test_cmake_with_make_and_ninja(self):
        project = (
            "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(p p.c a.c b.c)\n"
        )
        configure = f"cmake -B build -DCMAKE_C_COMPILER={self.logging('cc')}"
        for generator in "'Unix Makefiles'", "Ninja":
            with self.subTest(generator):
                self.commit(self.files | {"CMakeLists.txt": project})
                self.assert_incremental(
                    f"{configure} -G {generator} && cmake --build build", "build/p"
                )

    @builds_much
    def test_cargo_keeps_its_dependencies(self):
        main = "fn main() {{ drop((0..{}).map(part::same).collect::<Vec<_>>()); }}\n"
        package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
        self.commit(
            {
                "Cargo.toml": package.format("p") + '[dependencies]\npart = { path = "part" }\n',
                "build.rs": "fn main() {}\n",
                "src/main.rs": main.format(100000),
                "part/Cargo.toml": package.format("part"),
                "part/src/lib.rs": "pub fn same(i: u64) -> u64 { i }\n",
            }
        )
        self.environment |= {
            "RUSTC": str(self.logging("rustc")),
            "CARGO_TARGET_DIR": str(new_folder()),
        }
        self.compare(0, "target/debug/p", build="cargo build --offline")
        self.assertIn("lib.rs", self.compiled(".rs"))
        self.commit({"src/main.rs": main.format(200000)})
        self.compare(1, "target/debug/p", build="cargo build --offline", revision="HEAD~1")
        self.assertNotIn("lib.rs", self.compiled(".rs"))

    def test_ccache_gets_hits_and_lines_stay(self):
        self.environment |= {"CCACHE_DIR": str(new_folder()), "CCACHE_NOHASHDIR": "1"}
        self.environment["CCACHE_BASEDIR"] = str(self.folder)
        self.commit({"p.c": looping(1000)})
        build = "ccache cc -g -O1 -c p.c && cc p.o -o p"
        must("sh", "-c", build, cwd=self.folder, env=self.environment)
        self.put({"p.c": looping(2000)})
        for _ in range(2):
            report = self.compare(1, "./p", build=build, options=["--fresh"])
            line = total(report, WORK)["lines"][0]
            self.assertEqual(line["file"], str(self.folder / "p.c"))
            self.assertIn("bytes * 1000 ", line["old_source"])
            self.assertIn("bytes * 2000 ", line["source"])
        counters = must("ccache", "--print-stats", env=self.environment).split()
        self.assertEqual(counters[counters.index("cache_miss") + 1], "2")


class NeverStale(KeptCase):
    @builds_much
    def test_random_changes_under_a_careless_makefile(self):
        """After each, the figure must be that of the sum of all the numbers in play."""
        chance = random.Random(1)
        outside = new_folder()
        self.environment |= {"INCLUDE": str(outside)}
        values = dict.fromkeys(["a", "made", "outside", "flag", "stamped", "part"], 100)
        values |= {"extra": 0, "shadow": 0}

        # Long ago, and ever earlier. They differ, or git could miss a change.
        dates = list(range(1000, 1100))

        def apply(name):
            value = values[name]
            if name == "part":
                self.environment["PART"] = str(value)
                return
            path, text = {
                "a": ("second/a.h", f"#define A {value}\n"),
                "shadow": ("first/a.h", value and f"#define A {value}\n"),
                "made": ("made.in", f"{value}\n"),
                "outside": (outside / "outside.h", f"#define OUTSIDE {value}\n"),
                "flag": ("Makefile", CARELESS.format(flag=value)),
                "stamped": ("stamped", f"{value}\n"),
                "extra": ("extra.c", value and EXTRA),
            }[name]
            (self.folder / path).unlink(missing_ok=True)
            if text:
                os.utime(self.write(path, text), (0, dates.pop()))

        def rounds():
            hidden = values["a"] if values["shadow"] else 0
            return 1000 * (sum(values.values()) - hidden)

        self.put({"p.c": SUM, "part.c": "long part(void) { return PART; }\n"})
        for name in values:
            apply(name)
        self.commit({})
        words = ["--threshold", f"{EXACT}=1000%", "--threshold", "symbol=off"]
        start_up = (
            total(self.compare(0, "./p", build="make", options=words), WORK)["new"] - 2 * rounds()
        )
        for name in chance.sample(list(values) * 2, 2 * len(values)):
            toggled = 0 if values[name] else 70
            values[name] = toggled if name in ("extra", "shadow") else chance.randrange(100, 999)
            apply(name)
            is_committed = chance.random() < 0.5
            if is_committed:
                self.commit({})
            row = total(self.compare(0, "./p", build="make", options=words), WORK)
            for side in ["new", "old"][: 1 + is_committed]:
                self.assertAlmostEqual(
                    row[side] - start_up, 2 * rounds(), delta=500, msg=(name, side, values)
                )

    def test_what_a_build_only_lists_or_looks_at(self):
        rules = "N = 1$(words $(wildcard icons/*.svg))$(shell test -x hook && echo 1 || echo 0)"
        rules += "$(shell stat -c %s sized)\np:\n\tcc -O1 -DN=$(N) p.c -o p\n"
        files = {"Makefile": rules, "icons/a.svg": "", "hook": "", "sized": "x"}
        self.commit(files | {"p.c": looping("N")})
        words = ["--threshold", f"{EXACT}=1000%", "--threshold", "symbol=off"]
        self.compare(0, "./p", build="make", options=words)
        for added, change in (
            (100, lambda: self.put({"icons/b.svg": ""})),
            (110, lambda: (self.folder / "hook").chmod(0o755)),
            (114, lambda: self.put({"sized": "x" * 5})),
        ):
            change()
            self.assert_added_rounds(
                self.compare(0, "./p", build="make", options=words), 1000 * added
            )

    def test_a_stamp_file_and_a_build_that_edits_its_source(self):
        stamped = f"test -e done || {{ {self.build} && touch done; }}"
        editing = (
            f"test -e done || {{ sed -i s/return.3/return\\ 4/ p.c; touch done; }}; {self.build}"
        )
        for build in stamped, editing:
            self.commit({"p.c": looping(1000)})
            for rounds in 2000, 3000:
                self.put({"p.c": looping(rounds)})
                self.assert_added_rounds(
                    self.compare(1, "./p", build=build), 1000 * (rounds - 1000)
                )


class Places(KeptCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": looping(1000)})
        self.put({"p.c": looping(2000)})

    def start_waiting(self):
        gate = new_folder()
        build = f"echo junk >p; touch $TMPDIR/junk {gate}/started; "
        build += f"until test -e {gate}/go; do sleep 0.05; done; {self.build}"
        words = ["check", "HEAD", "--measure", EXACT, "--build", build, "--", "./p"]
        process = self.start(RECKON, *words, cwd=self.folder, env=self.environment)
        self.wait_for((gate / "started").exists)
        return process, gate / "go"

    def test_two_checks_at_once(self):
        process, go = self.start_waiting()
        self.put({"p.c": looping(500)})
        self.assert_added_rounds(self.compare(0, "./p"), -500000)
        go.touch()
        self.assertEqual(process.wait(60 * SLOWDOWN), 1)

    def test_what_a_killed_check_left_is_removed_by_the_next(self):
        for cache in self.cache, self.folder / ".git/cache":
            self.environment["XDG_CACHE_HOME"] = str(cache)
            process, _ = self.start_waiting()
            process.send_signal(signal.SIGKILL)
            process.wait()
            self.assertTrue(list(self.folder.rglob(".unfinished*")))
            self.assert_added_rounds(self.compare(1, "./p"), 1000000)
            self.assertEqual([*self.folder.rglob(".unfinished*"), *self.cache.rglob("junk")], [])
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_the_bound_on_disk(self):
        build = f"head -c 1000000 /dev/zero >large; {self.build}"
        self.environment["RECKON_CACHE_SIZE"] = "3M"
        self.compare(1, "./p", build=build)
        first = self.places()
        other = new_folder()
        git(other, "clone", "--quiet", self.folder, ".")
        self.compare(0, "./p", build=build, cwd=other)
        self.assertEqual(len(self.places()), 1)
        self.assertNotEqual(self.places(), first)
        self.environment["RECKON_CACHE_SIZE"] = "0"
        self.compare(1, "./p")
        self.assertEqual(self.places(), [])
        self.environment["RECKON_CACHE_SIZE"] = "plenty"
        self.assert_fails(self.reckon("check", "HEAD", "--", "true"), 2, "RECKON_CACHE_SIZE", "20G")
