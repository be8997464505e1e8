"""Builds the test programs, runs reckon as a user would and reads its JSON."""

import atexit
import contextlib
import functools
import json
import os
import platform
import pty
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/programs"
BUILD_FOLDER = Path(os.environ["RECKON"]).parent
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
NOBODY = 65534
TIMEOUT = 120
PROCESSOR = platform.machine()
PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")
HAS_POINTER_AUTHENTICATION = "paca" in Path("/proc/cpuinfo").read_text().split()
# More than 1 in an emulator. Limits on waiting are multiplied by it.
SLOWDOWN = int(os.environ.get("RECKON_SLOWDOWN", "1"))

# Open to all, with a copy of reckon in it: the checkout may be closed to another user.
SCRATCH = Path(tempfile.mkdtemp(prefix="reckon-test-")).resolve()
SCRATCH.chmod(0o755)
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
RECKON = shutil.copy(os.environ["RECKON"], SCRATCH)
os.environ["XDG_CACHE_HOME"] = str(SCRATCH / "cache")
IS_SANITIZED = os.environ.get("RECKON_SANITIZED") == "ON"
HAS_TRANSLATOR = os.environ.get("RECKON_TRANSLATOR") != "OFF"

# For long tests of the translator, which is built without the sanitizers in any case.
not_sanitized = unittest.skipIf(IS_SANITIZED, "it would test the same code again")
needs_translator = unittest.skipUnless(HAS_TRANSLATOR, "this processor has no translator")
needs_address_limit = unittest.skipIf(IS_SANITIZED, "the sanitizers reserve terabytes of addresses")
judges_speed = unittest.skipIf(SLOWDOWN > 1, "this machine is emulated, and has no real speed")

UNPRIVILEGED = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def only_on(processor):
    """For a test of what only that processor has."""
    return unittest.skipUnless(processor == PROCESSOR, f"this processor is not {processor}")


def available(*recorders):
    """Those of these commands of reckon's that this build has."""
    translated = re.compile(r"^(count|valgrind)\b|--translate")
    return [words for words in recorders if HAS_TRANSLATOR or not translated.search(words)]


def run(*command, timeout=TIMEOUT, **options):
    return subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        errors="surrogateescape",
        check=False,
        timeout=timeout * SLOWDOWN,
        **options,
    )


def must(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, f"{command} gave {result.returncode}:\n{result.stderr}"
    return result.stdout


def limited(limit):
    """The words that start a command under these options of ulimit."""
    return ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh"]


def within_memory(kib):
    """The same for address space, which cannot be limited under the sanitizers."""
    return [] if IS_SANITIZED else limited(f"-v {kib}")


def on_a_terminal(*command, stream="stdout", **how):
    """The bytes that a successful command writes to a terminal on that stream."""
    screen, terminal = pty.openpty()
    text = b""
    with open(screen, "rb", buffering=0) as reader:
        process = subprocess.Popen([str(word) for word in command], **{stream: terminal}, **how)
        os.close(terminal)
        # Its end shows as EIO.
        with contextlib.suppress(OSError):
            while piece := reader.read(4096):
                text += piece
    assert process.wait() == 0, f"{command} gave {process.returncode}"
    return text


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


@functools.cache
def help_of(*command):
    return must(RECKON, *command, "--help")


def commands():
    return re.findall(r"(?m)^  (\w+)  ", help_of())


def new_folder():
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    folder.chmod(0o777)
    return folder


def source_path(name):
    """The file of this name in a sub-folder of tests/programs. An absolute path is kept."""
    if os.path.isabs(name):
        return Path(name)
    (path,) = PROGRAMS.glob(f"*/{name}")
    return path


def compile_on_host(command, output):
    """In an emulator, has tests/aarch64/compile_server.py run the command, and says if that worked.
    It does not if the command names a file that only this machine has."""
    server = os.environ.get("RECKON_COMPILE_SERVER")
    if not server:
        return False
    job = Path(tempfile.mkdtemp(dir=server))
    (job / "out").mkdir()
    request = {"command": [*map(str, command), "-o", output.name], "folder": str(output.parent)}
    (job / "draft").write_text(json.dumps(request))
    (job / "draft").rename(job / "request")
    while not (job / "status").exists():
        time.sleep(0.05)
    if (job / "status").read_text() != "0":
        return False
    for made in (job / "out").iterdir():
        # As a linker does, since the old file may be in use.
        (output.parent / made.name).unlink(missing_ok=True)
        shutil.copy(made, output.parent)
    return True


def compile_to(output, sources, *flags, compiler="gcc"):
    """Optimised and without frame pointers, unless the flags say otherwise."""
    paths = [source_path(source) for source in sources.split()]
    basics = ["-O2", "-g", "-fomit-frame-pointer", "-D_GNU_SOURCE", "-pthread"]
    if HAS_POINTER_AUTHENTICATION:
        basics.append("-mbranch-protection=standard")
    command = [compiler, *basics, *flags, *paths]
    if not compile_on_host(command, output):
        must(*command, "-o", output, cwd=output.parent)
    return output


@functools.cache
def program(sources, *flags, compiler="gcc"):
    name = Path(sources.split()[0]).stem
    return compile_to(new_folder() / name, sources, *flags, compiler=compiler)


@functools.cache
def go_program(*sources):
    output = new_folder() / Path(sources[0]).stem
    must("go", "build", "-o", output, *map(source_path, sources))
    return output


def line_of(source, marker):
    lines = source_path(source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


@functools.cache
def has_perf(unprivileged=False):
    """The kernel is asked, since a fault of reckon's must not turn its tests into skips."""
    return run(program("has_perf.c"), **(UNPRIVILEGED if unprivileged else {})).returncode == 0


def both_engines(test):
    @functools.wraps(test)
    def wrapper(self):
        for engine in ("perf", "ptrace"):
            with self.subTest(engine=engine):
                if engine == "perf" and not has_perf():
                    self.skipTest("this machine refuses perf_event_open")
                test(self, ["--engine", engine])

    return wrapper


class Profile:
    def __init__(self, path, result=None):
        self.path = path
        self.result = result
        overview = self.view("top")
        self.metric = overview["metric"]
        self.totals = overview["totals"]
        self.facts = overview["facts"]
        self.notes = "\n".join(overview["notes"])
        self.functions = overview["rows"]

    def view(self, command, *options):
        return json.loads(must(RECKON, command, self.path, "--format", "json", *options))

    def rows(self, *options):
        return self.view("top", *options)["rows"]

    def percent(self, function, cost="self", metric=None):
        metric = metric or self.metric
        rows = [row for row in self.functions if row["function"] == function]
        return 100 * sum(row[cost][metric] for row in rows) / self.totals[metric]

    def costs(self, metric, *options):
        """Maps each function that has some of the metric to its self cost."""
        rows = self.rows("--metric", metric, *options) if options else self.functions
        return {row["function"]: row["self"][metric] for row in rows if row["self"][metric]}

    def milliseconds(self, function, cost="self"):
        return self.percent(function, cost) * self.totals[self.metric] / 1e8

    def stacks(self, *options):
        """Maps each stack, as a tuple of names from the root, to its cost."""
        costs = {}
        path = []
        for row in self.view("tree", *options)["rows"]:
            path[row["depth"] :] = [row["function"]]
            if row["self"][self.metric]:
                costs[tuple(path)] = costs.get(tuple(path), 0) + row["self"][self.metric]
        return costs

    def heaviest_stack(self, *options):
        stacks = self.stacks(*options)
        return max(stacks, key=stacks.get)


class Case(unittest.TestCase):
    recorder = "cpu"

    def setUp(self):
        self.folder = new_folder()
        self.output = self.folder / "out.reckon"

    def record(self, options, *command, status=0, launcher=(), **how):
        words = [RECKON, self.recorder, "-o", self.output, *options, "--", *command]
        result = run(*launcher, *words, **how)
        self.assertEqual(result.returncode, status, result.stderr)
        return Profile(self.output, result)

    def assert_milliseconds(self, profile, function, expected, delta):
        """A busy machine can hold the recorder up, which then says how much it has not seen. A run
        that took hardly longer than its CPU time was not on one."""
        seen = profile.milliseconds(function, "total")
        unseen = profile.milliseconds("[lost samples]") + profile.milliseconds("[unattributed]")
        was_busy = int(profile.facts["duration_ns"]) > 1.1 * profile.totals["cpu_ns"]
        self.assertLessEqual(seen, expected + delta)
        self.assertGreaterEqual(seen + unseen, expected - delta)
        if not was_busy:
            self.assertGreaterEqual(seen, expected - 1.5 * delta)

    def start(self, *command, **how):
        """Starts a process in a session of its own, which the end of the test ends."""
        process = subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **how,
        )
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.returncode is None:
            os.killpg(process.pid, 9)
        process.communicate()

    def wait_for(self, condition, describe=str):
        deadline = time.monotonic() + 30 * SLOWDOWN
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, describe())
            time.sleep(0.03)
        return result

    def assert_fails(self, result, status, *phrases):
        self.assertEqual(result.returncode, status, result.stderr)
        for phrase in phrases:
            self.assertIn(str(phrase), result.stderr)

    def assert_total_is_printed_cpu_time(self, profile):
        printed_ms = float(profile.result.stdout)
        self.assertAlmostEqual(profile.totals["cpu_ns"] / 1e6, printed_ms, delta=printed_ms / 10)
