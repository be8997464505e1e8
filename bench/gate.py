"""Counts the alarms of `reckon check` on a busy machine, with and without a planted regression.

After each check, one plain run a side is judged by the usual rule: an alarm at 3% more wall time.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measuring import judged, wall_seconds

STEPS = 15_000_000
BUILD = ["cc", "-O2", "-g", "@flags", "steady.c", "-o", "steady"]
SINGLE_RUN_LIMIT = 1.03
LOAD_BYTES = 32 << 20


@dataclass(frozen=True)
class Trial:
    title: str
    options: tuple[str, ...]
    planted_percent: int
    # Alarms in 100 checks: the most without a planted regression, the fewest with one.
    target: int

    def is_met(self, alarms: int, checks: int) -> bool:
        excess = 100 * alarms - self.target * checks
        return excess >= 0 if self.planted_percent else excess <= 0


TIME = ("--measure", "time")
TRIALS = [
    Trial("no change, default", (), planted_percent=0, target=0),
    Trial("no change, time", TIME, planted_percent=0, target=2),
    Trial("+2% instructions", (), planted_percent=2, target=100),
    Trial("+20% time", TIME, planted_percent=20, target=90),
]


def load_in_bursts(parent: int, seed: int, start: float) -> None:
    """Rests and works in turn. Workers with the same seed and start do so together."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    chance = random.Random(seed)
    memory = bytearray(b"x") * LOAD_BYTES
    work = [lambda: sum(range(100_000)), memory.copy]
    end = start
    while True:
        for act in (lambda: time.sleep(0.005), chance.choice(work)):
            # From shorter than one run to about as long as a check.
            end += 0.02 * 100 ** chance.random()
            while time.monotonic() < end:
                # A parent that is killed has no chance to end its workers.
                if os.getppid() != parent:
                    return
                act()


@contextmanager
def busy_machine() -> Iterator[None]:
    context = multiprocessing.get_context("fork")
    schedule = (os.getpid(), random.getrandbits(32), time.monotonic())
    workers = [
        context.Process(target=load_in_bursts, args=schedule, daemon=True)
        for _ in os.sched_getaffinity(0)
    ]
    try:
        for worker in workers:
            worker.start()
        yield
        if not all(worker.is_alive() for worker in workers):
            sys.exit("The load ended early, so these figures are not those of a busy machine.")
    finally:
        for worker in workers:
            if worker.is_alive():
                worker.kill()
                worker.join()


def isolate_git() -> None:
    """Keeps the user's settings, and any repository that the environment names, out of reach."""
    for name in subprocess.check_output(["git", "rev-parse", "--local-env-vars"]).split():
        os.environb.pop(name, None)
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")


def make_repository(folder: Path, steps: int) -> Path:
    repository = folder / "repository"
    repository.mkdir()
    shutil.copy(Path(__file__).with_name("steady.c"), repository)
    build(repository, steps, folder / "old")
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Start"]):
        subprocess.run([*git, *words], cwd=repository, check=True)
    return repository


def build(repository: Path, steps: int, program: Path) -> None:
    """Sets the working tree's amount of work, and builds a program for the plain runs."""
    (repository / "flags").write_text(f"-DSTEPS={steps}\n")
    subprocess.run(BUILD, cwd=repository, check=True)
    (repository / "steady").replace(program)


def check(reckon: Path, repository: Path, trial: Trial) -> str:
    """Returns "alarm", "unsure", "pass" or "failed"."""
    options = ["--build", shlex.join(BUILD), "--format", "json", *trial.options]
    command = [str(reckon), "check", "HEAD", *options, "--", "./steady"]
    result = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        print(result.stdout + result.stderr, end="", file=sys.stderr)
        return "failed"
    verdicts = {row["verdict"] for row in json.loads(result.stdout)["rows"]}
    if result.returncode == 1:
        return "alarm"
    return "unsure" if "unsure" in verdicts else "pass"


def print_row(*cells: str) -> None:
    print("{:20}{:>8}{:>9}{:>13}{:>8}{:>8}{:>9}{:>16}".format(*cells), flush=True)


def print_trial(reckon: Path, repository: Path, steps: int, trial: Trial, checks: int) -> None:
    old, new = repository.with_name("old"), repository.with_name("new")
    build(repository, steps * (100 + trial.planted_percent) // 100, new)
    outcomes, seconds, single_run_alarms = [], [], 0
    for _ in range(checks):
        start = time.monotonic()
        outcomes.append(check(reckon, repository, trial))
        seconds.append(time.monotonic() - start)
        before, after = wall_seconds([str(old)]), wall_seconds([str(new)])
        single_run_alarms += after > SINGLE_RUN_LIMIT * before
    alarms, failures = outcomes.count("alarm"), outcomes.count("failed")
    print_row(
        trial.title,
        f"{checks} ",
        judged(str(alarms), trial.is_met(alarms, checks)),
        f"{'>=' if trial.planted_percent else '<='} {trial.target * checks / 100:g} ",
        f"{outcomes.count('unsure')} ",
        judged(str(failures), failures == 0),
        f"{statistics.median(seconds):.2f} s ",
        f"{single_run_alarms} ",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reckon", type=Path)
    parser.add_argument(
        "--checks", type=int, default=100, help="of no change; a fifth as many of each regression"
    )
    parser.add_argument("--rounds", type=int, help="ignored: reckon chooses the number of runs")
    parser.add_argument("--size", type=float, default=1, help="each run, in units of about 25 ms")
    arguments = parser.parse_args()
    if arguments.checks < 1 or arguments.size <= 0:
        parser.error("--checks and --size must be positive")
    steps = math.ceil(STEPS * arguments.size)
    isolate_git()
    with tempfile.TemporaryDirectory() as name, busy_machine():
        repository = make_repository(Path(name), steps)
        titles = ("checks ", "alarms ", "target ", "unsure ", "failed ", "median ")
        print_row("On a busy machine", *titles, "single-run 3% ")
        for trial in TRIALS:
            checks = math.ceil(arguments.checks / (5 if trial.planted_percent else 1))
            print_trial(arguments.reckon.resolve(), repository, steps, trial, checks)
    print("! marks a missed target")


if __name__ == "__main__":
    main()
