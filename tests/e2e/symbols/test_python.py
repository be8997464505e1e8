"""The interpreter's cost belongs to Python's functions, in profiles and in verdicts."""

import functools
import os
import shutil
import unittest
from pathlib import Path

from cachegrind_files import PEERS
from harness import SLOWDOWN, Case, needs_translator, run
from repositories import RepositoryCase, total

SCRIPT = '''import sys

NOTE = """
def count(self):
"""


class Index:
    def __init__(self):
        self.words = set(range(0, 600, 2))

    def count(self, text):
        found = 0  # It's (unbalanced
        for word in text:
            found += word in self.words
        return found


def reserve(size):
    def inner():
        return bytearray(size)

    return inner()


def main(rounds):
    index = Index()
    text = list(range(600))
    for _ in range(rounds):
        index.count(text)
    return reserve(4_000_000)


kept = main(int(sys.argv[1]))
'''
SIGNALLED = """import signal
def spin():
    for _ in range(1_000_000):
        pass
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
spin()
signal.setitimer(signal.ITIMER_REAL, 0)
"""


@functools.cache
def find_python():
    names = [f"python3.{minor}" for minor in range(12, 20)]
    on_path = [shutil.which(name) for name in names]
    of_peers = shutil.which("python3", path=PEERS.parent / "python/bin")
    probe = "import sys; print(sys.executable if sys.is_stack_trampoline_active() else '')"
    for path in filter(None, [of_peers, *on_path]):
        result = run(path, "-X", "perf", "-c", probe)
        if result.returncode == 0 and result.stdout.strip():
            return result.stdout.strip()
    return None


def python():
    if not find_python() and SLOWDOWN > 1:
        raise unittest.SkipTest("this machine is emulated, and has only its system's Python")
    if not find_python():
        raise unittest.SkipTest("there is no Python 3.12 or later; scripts/peers installs one")
    return find_python()


def line_with(text):
    return 1 + SCRIPT[: SCRIPT.index(text)].count("\n")


COUNT_LINE = line_with("def count(self, text)")


class Profiles(Case):
    def profile(self, recorder, rounds, *options, text=SCRIPT):
        self.recorder = recorder
        script = self.folder / "script.py"
        script.write_text(text)
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        words = [python(), "-S", "-X", "perf", script, str(rounds)]
        return self.record(options, *words, env=environment)

    def assert_first(self, rows, function, line):
        place = rows[0]["function"], Path(rows[0]["file"]).name, rows[0]["line"]
        self.assertEqual(place, (function, "script.py", line))

    def test_samples_go_to_the_function_and_their_stacks_are_whole(self):
        profile = self.profile("cpu", 6000)
        self.assert_first(profile.functions, "py::Index.count", COUNT_LINE)
        self.assert_first(profile.rows("--by", "line"), "py::Index.count", COUNT_LINE)
        stack = profile.heaviest_stack()
        self.assertEqual(stack[0], "_start")
        self.assertEqual(stack[-3:], ("py::<module>", "py::main", "py::Index.count"))
        self.assertNotIn("py::", profile.rows("--leaf")[0]["function"])

    @needs_translator
    def test_counts_by_stack_add_up_to_the_plain_count(self):
        plain = [self.profile("count", rounds).totals["Ir"] for rounds in (1000, 2000)]
        profile = self.profile("count", 1000, "--stacks")
        self.assertAlmostEqual(profile.totals["Ir"] / plain[0], 1, delta=0.001)
        # The rest of a round is the call itself.
        of_rounds = profile.costs("Ir")["py::Index.count"]
        self.assertAlmostEqual(of_rounds / (plain[1] - plain[0]), 1, delta=0.02)
        self.assertNotIn("[truncated]", profile.notes)

    @needs_translator
    def test_signals_in_the_interpreter_leave_the_counts_sound(self):
        profile = self.profile("count", 0, "--stacks", text=SIGNALLED)
        self.assertNotIn("incomplete", profile.facts)
        self.assert_first(profile.functions, "py::spin", 2)

    @needs_translator
    def test_a_forked_child_keeps_the_names_of_its_callers(self):
        text = "import os\ndef split():\n    os.fork() and os.wait()\nsplit()\n"
        profile = self.profile("count", 0, "--stacks", text=text)
        self.assertGreater(profile.percent("py::split"), 0)
        self.assertEqual(profile.percent("[unknown JIT]", "total"), 0)

    def test_a_block_belongs_to_the_function_that_allocated_it(self):
        profile = self.profile("heap", 1)
        self.assert_first(profile.functions, "py::reserve.<locals>.inner", line_with("def inner"))
        self.assertAlmostEqual(profile.functions[0]["self"][profile.metric], 4e6, delta=1000)
        self.assertNotIn("entry point", profile.notes)

    def test_without_trampolines_the_summary_says_how_to_get_them(self):
        self.assertIn("PYTHONPERFSUPPORT=1", self.record([], python(), "-c", "0").result.stderr)


class Verdicts(RepositoryCase):
    def blame(self, measure, metric, edit, name="script.py", options=(), command=None):
        self.environment["PYTHONHASHSEED"] = "0"
        self.commit({name: SCRIPT})
        # A comment that has changed is no edit.
        self.put({name: SCRIPT.replace(*edit).replace("unbalanced", "still so")})
        words = ["--measure", measure, "--runs", "1", *options, "--", python(), "-S", "-B"]
        report = self.verdict(1, "check", "HEAD", *words, *(command or [name]), "20")
        self.assertIn("PYTHONPERFSUPPORT=1", report["notes"])
        line = total(report, metric)["lines"][0]
        self.assertEqual(Path(line["file"]), self.folder / name)
        return line["function"], line["line"], line["edited_call"]["line"]

    @needs_translator
    def test_a_set_that_became_a_list_is_named_with_the_function_that_pays(self):
        self.assertEqual(
            self.blame("count", "Ir", ("= set(", "= list(")),
            ("py::Index.count", COUNT_LINE, line_with("= set(")),
        )

    def test_more_memory_is_traced_to_its_function(self):
        self.assertEqual(
            self.blame("heap", "peak_bytes", ("bytearray(size)", "bytearray(2 * size)")),
            ("py::reserve.<locals>.inner", line_with("def inner"), line_with("bytearray")),
        )

    @needs_translator
    def test_a_project_that_its_build_installs_is_no_dependency(self):
        build = "mkdir -p env/site-packages && cp -r src/mine env/site-packages"
        place = self.blame(
            "count",
            "Ir",
            ("= set(", "= list("),
            name="src/mine/script.py",
            options=["--build", build],
            command=["env/site-packages/mine/script.py"],
        )
        self.assertEqual(place, ("py::Index.count", COUNT_LINE, line_with("= set(")))
