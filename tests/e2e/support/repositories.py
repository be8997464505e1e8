"""Git repositories with a benchmark in them, and verdicts on their changes."""

import json
import os
import unittest
from pathlib import Path

from harness import HAS_TRANSLATOR, PROCESSOR, RECKON, SLOWDOWN, must, new_folder, run, source_path
from versions import VersionCase, edited

GATED = {"gated.c": source_path("gated.c").read_text()}
BUILD = "cc -O2 -g -D_GNU_SOURCE -pthread gated.c -o gated"
SPARE_LINE = "KEEP(copied); /* More work goes here. */"
# A round is two instructions, and the whole program has about ten million.
SLOWER = ("SPIN(1000000)", "SPIN(1250000)")
BIGGER = ("malloc(8000)", "malloc(1000000)")

# A loop of two instructions, as the text of an asm statement.
LOOP = {"x86_64": "1: dec %0; jnz 1b", "aarch64": "1: subs %0, %0, 1; b.ne 1b"}[PROCESSOR]
# Tests that are not about time need an exact figure that tells which code ran on which data. That
# is the count where there is one. Elsewhere it is the peak heap, and the programs allocate a byte
# in place of each instruction.
EXACT, WORK = ("count", "Ir") if HAS_TRANSLATOR else ("heap", "peak_bytes")
ONCE = ("--measure", EXACT, "--runs", "1")
WORSE = SLOWER if HAS_TRANSLATOR else BIGGER

without_translator = unittest.skipIf(HAS_TRANSLATOR, "this processor counts instead")
# For tests whose subject is the same on any processor.
builds_much = unittest.skipIf(SLOWDOWN > 1, "this machine is emulated, and would build for long")

os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
for variable in must("git", "rev-parse", "--local-env-vars").split():
    os.environ.pop(variable, None)


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    # Maintenance goes on in the background, and would change files under a test.
    settings = ["-c", "protocol.file.allow=always", "-c", "maintenance.auto=false"]
    return must("git", *identity, *settings, *words, cwd=folder).strip()


def rows_with(report, verdict):
    return [row for row in report["rows"] if row["verdict"] == verdict]


def total(report, metric):
    (row,) = [row for row in report["rows"] if row["metric"] == metric and not row["symbol"]]
    return row


def blamed(report):
    lines = [line for row in rows_with(report, "regressed") for line in row["lines"]]
    return {(Path(line["file"] or "").name, line["line"]) for line in lines}


class RepositoryCase(VersionCase):
    def setUp(self):
        super().setUp()
        self.temporary = new_folder()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary)}
        git(self.folder, "init", "--quiet", "--initial-branch=main")

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def put(self, files):
        for name, text in files.items():
            self.write(name, text)
        return files

    def commit(self, files):
        self.put(files)
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message", "A change")
        return git(self.folder, "rev-parse", "HEAD")

    def edit(self, *replacements):
        return self.put(edited(GATED, *replacements))

    def reckon(self, *words, **how):
        return run(RECKON, *words, **{"cwd": self.folder, "env": self.environment, **how})

    def verdict(self, status, command, *words, **how):
        result = self.reckon(command, "--format", "json", *words, **how)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(report["verdict"], ["pass", "regressed", "unmeasured"][status])
        return {**report, "notes": "\n".join(report["notes"])}

    def check(self, status, *options, arguments=(), revision="HEAD", build=BUILD):
        command = ["--build", build, "--", "./gated", *arguments]
        return self.verdict(status, "check", revision, *options, *command)


def work(rounds):
    """C statements on one line that add 2 to the exact figure for each round."""
    if HAS_TRANSLATOR:
        return f'long n = {rounds}; __asm__ volatile("{LOOP}" : "+r"(n));'
    return f'long n = {rounds}; __asm__ volatile("" : : "r"(__builtin_malloc(2 * n)));'


def looping(rounds):
    """p.c: so many rounds for each byte of the files that it is given, or of 1,000 without any."""
    return f"""#include <stdio.h>
int main(int count, char **words)
{{
    long bytes = count > 1 ? 0 : 1000;
    for (int i = 1; i < count; i++) {{
        FILE *file = fopen(words[i], "r");
        if (!file)
            return 3;
        while (getc(file) != EOF)
            bytes++;
    }}
    {work(f"bytes * {rounds} + 1")}
    return 0;
}}
"""


class LoopCase(RepositoryCase):
    """For p.c, measured once on each side."""

    build = "cc -g -O1 p.c -o p"

    def compare(self, status, *command, options=(), revision="HEAD", build=None, **how):
        words = [*ONCE, "--build", build or self.build, *options]
        return self.verdict(status, "check", revision, *words, "--", *command, **how)

    def assert_added_rounds(self, report, rounds):
        row = total(report, WORK)
        self.assertAlmostEqual(row["new"] - row["old"], 2 * rounds, delta=2000)

    def assert_refused(self, report, *phrases):
        (row,) = rows_with(report, "failed")
        for phrase in phrases:
            self.assertIn(str(phrase), row["cause"])


PRELUDE = """#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define SPIN(rounds) { long n = rounds; __asm__ volatile("LOOP" : "+r"(n) : : "cc"); }
""".replace("LOOP", LOOP)
FIRST_LINE = PRELUDE.count("\n") + 1
SPEED = ("--measure", "count,time")


class VerdictCase(LoopCase):
    build = "cc -O1 -g -pthread p.c -o p"

    def change(self, status, template, old, new, *options, command=("./p",)):
        """`template` has an @ for the text that changes."""
        self.commit({"p.c": PRELUDE + template.replace("@", old)})
        self.put({"p.c": PRELUDE + template.replace("@", new)})
        return self.verdict(
            status, "check", "HEAD", *options, "--build", self.build, "--", *command
        )

    def text(self):
        return self.reckon("gate", ".git/reckon/old", ".git/reckon/new").stdout
