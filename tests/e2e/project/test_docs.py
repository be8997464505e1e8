"""The manual's examples run, its synopses and links hold, and it names every option."""

import os
import re
import shutil

from harness import HAS_TRANSLATOR, RECKON, ROOT, commands, help_of, must, not_sanitized, run
from repositories import BUILD, GATED, SLOWER, RepositoryCase, git

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PROGRAMS = "app my-program server containers indexer heat old/app new/app"
SUITE = "build = make\n" + "".join(
    f"[{name}]\ncommand = ./app\n" for name in ("index", "search", "sort", "save")
)
# What other people's tools would print or do.
STAND_INS = {
    "vtune": "printf 'Function,CPU Time\\nmain,1.5\\n'",
    "perf": "printf 'app 1/1 1.0: 5 cycles:\\n\\t1 main (/app)\\n\\n'",
    "flamegraph.pl": "cat",
    "mpiexec": 'shift 2; for n in 0 1 2 3; do PMI_RANK=$n "$@" || exit; done',
    "node": "",
    "java": "",
}
FILES = {
    "cpu": "app.cpu.reckon",
    "count --cache --branch" if HAS_TRANSLATOR else "cpu -F 2000": "old.reckon new.reckon",
    "heap": "app.heap.reckon before.reckon after.reckon",
}
NEEDS_COUNTS = re.compile(r"reckon (count|valgrind) |/count\.|--metric (D1mr|Bcm|cycles|syscalls)")
CONVERTED = {
    "cachegrind": "old.reckon cachegrind.out.1234",
    "callgrind": "old.reckon callgrind.out.1234",
    "folded": "old.reckon app.folded",
    "pprof": "old.reckon cpu.pb.gz",
    "massif": "app.heap.reckon massif.out.1234",
}


def blocks(page):
    """Each block's language and its commands."""
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "console":
            lines = re.findall(r"^\$ (.*)", text, re.M)
        else:
            lines = re.sub(r"\\?\n +", " ", text.replace("\ndone", "; done")).splitlines()
        yield language, [line for line in lines if line]


def options_of(command):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", help_of(command)))


def is_synopsis(line):
    return re.search(r"\[|\b(FILE|OLD|REVISION|COMMAND)\b", line) is not None


@not_sanitized
class Docs(RepositoryCase):
    def prepare(self):
        copies = "".join(f"\tinstall -D gated {name}\n" for name in PROGRAMS.split())
        files = {"Makefile": f"all:\n\t{BUILD}\n{copies}", "reckon.ini": SUITE, "work.py": ""}
        self.commit({**GATED, **files, ".gitignore": "*\n!gated.c\n!Makefile\n!reckon.ini\n"})
        git(self.folder, "tag", "v1.0")
        self.commit(self.edit(SLOWER))
        self.commit({})
        must("make", cwd=self.folder)
        for name, script in STAND_INS.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        (self.folder / "bin/reckon").symlink_to(RECKON)
        self.environment["K"] = "1"
        (self.folder / "profiles").mkdir()
        self.environment["PATH"] = f"{self.folder}/bin:{self.environment['PATH']}"
        for recorder in FILES:
            must(RECKON, *recorder.split(), "-o", recorder, "./app", cwd=self.folder)
        self.put_profiles()
        for to, names in CONVERTED.items():
            source, target = names.split()
            must(RECKON, "convert", source, "--to", to, "-o", target, cwd=self.folder)
        must(RECKON, "bench", "-o", "baseline", cwd=self.folder)

    def put_profiles(self):
        """The heap's is the newest, whatever the page before has recorded."""
        for old in self.folder.glob("*.reckon"):
            old.unlink()
        for recorder, names in FILES.items():
            for name in names.split():
                shutil.copy(self.folder / recorder, self.folder / name)
        for other in self.folder.iterdir():
            if other.name != name:
                os.utime(other, (0, 0))

    def test_examples_run(self):
        self.prepare()
        examples = [
            (page, line)
            for page in PAGES
            for language, lines in blocks(page)
            for line in lines
            if language in ("", "sh", "console")
            and re.match(r"(git|.*\breckon) ", line)
            and not is_synopsis(line)
            and (HAS_TRANSLATOR or not NEEDS_COUNTS.search(line))
        ]
        self.assertGreater(len(examples), 40)
        for number, (page, line) in enumerate(examples):
            if page != examples[number - 1][0]:
                self.put_profiles()
            # Nobody else's process is watched, and nothing is written outside the folder.
            line = re.sub(r"(?:--name|-p) \S+(.*?)( +#.*| \| .*)?$", r"\1 -- ./app", line)
            line = re.sub(r"--duration \d+", "", line).replace("/var/tmp/profiles/", "./")
            with self.subTest(f"{page.name}: {line}"):
                how = {"cwd": self.folder, "env": self.environment}
                result = run("bash", "-o", "pipefail", "-c", line, **how)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_synopses_and_help_have_the_same_options(self):
        manual = "".join(page.read_text() for page in PAGES)
        self.assertIn("check", commands())
        for command in commands():
            known = options_of(command)
            long_forms = re.findall(r" -\w, (--\w+)", help_of(command))
            for option in known - {"-h", "--version", *long_forms}:
                with self.subTest(f"{command} {option}"):
                    self.assertTrue(re.search(rf"{option}\b", manual), "it is not in the manual")
            for page in PAGES:
                for line in (line for _, lines in blocks(page) for line in lines):
                    if line.startswith(f"reckon {command} ") and is_synopsis(line):
                        self.assertLessEqual(set(re.findall(r"[ \[(|](--?\w[\w-]*)", line)), known)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
                anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
                self.assertIn(anchor, anchors, f"{page.name}: {name}")
