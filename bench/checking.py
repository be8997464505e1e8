"""What the benchmarks of `reckon check` share: repositories, a busy machine, and verdicts."""

import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

LOAD_BYTES = 32 << 20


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


def isolate(folder: Path) -> None:
    """Keeps the user's settings, cache and repository out of reach."""
    for name in subprocess.check_output(["git", "rev-parse", "--local-env-vars"]).split():
        os.environb.pop(name, None)
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")


def commit(repository: Path) -> None:
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    message = ["--quiet", "--allow-empty", "--message", "A version"]
    for words in (["init", "--quiet"], ["add", "."], ["commit", *message]):
        subprocess.run([*git, *words], cwd=repository, check=True)


def check(reckon: Path, repository: Path, words: Sequence[str]) -> dict[str, Any]:
    """The report on the working tree, with a `verdict` of "improved" where that is all it says."""
    command = [str(reckon), "check", "HEAD", "--quiet", "--format", "json", *words]
    result = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        print(result.stdout + result.stderr, end="", file=sys.stderr)
        return {"verdict": "unmeasured", "rows": [], "notes": []}
    report: dict[str, Any] = json.loads(result.stdout)
    if result.returncode == 0 and any(row["verdict"] == "improved" for row in report["rows"]):
        report["verdict"] = "improved"
    return report
