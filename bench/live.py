"""Measures what `reckon live` costs its target, and reckon's memory over a long watch.

Slowdowns are medians of runs that are compared with the plain runs on either side. Memory is that
of the full-screen view with its helper, and of `cpu --every`, on a target that keeps starting
threads.
"""

import os
import pty
import select
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from cpu import Contender, compare, usable
from measuring import argument_parser, built, judged, proportional_size
from workloads import WORKLOADS

ENGINES = ("perf", "ptrace")
# The share by which memory may grow after the first fifth of the time.
LEVEL = 0.1


def print_slowdowns(reckon: str, folder: Path, size: float, rounds: int) -> None:
    all_contenders = [Contender(e, [reckon, "live", "--engine", e, "--"], []) for e in ENGINES]
    contenders = [contender for contender in all_contenders if usable(contender)]
    print(f"{'Slowdown; target 3%':22}" + "".join(f"{c.name + ' ':>10}" for c in contenders))
    for name in "python3", "sqlite3", "cc1":
        figures = compare(contenders, WORKLOADS[name](folder, size), folder, rounds).values()
        cells = [judged(f"{f.slowdown_percent:+.1f}%", f.slowdown_percent <= 3) for f in figures]
        print(f"{name:22}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def start(stack: ExitStack, command: list[str], terminal: int | None = None) -> int:
    environment = {**os.environ, "TERM": "xterm"}
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, env=environment)
    stack.enter_context(process)
    stack.callback(process.terminate)
    return process.pid


def print_memory(reckon: str, folder: Path, seconds: float, engines: list[str]) -> None:
    with ExitStack() as stack:
        screen, terminal = pty.openpty()
        stack.callback(os.close, screen)
        stack.callback(os.close, terminal)
        every = ["cpu", "-q", "--every", "1", "--keep", "2", "-o", f"{folder}/"]
        watchers = {f"live, {e}": ["live", "--engine", e] for e in engines} | {"cpu --every": every}
        pids = {}
        for title, words in watchers.items():
            target = start(stack, [built(folder, "restless.c")])
            pids[title] = start(stack, [reckon, *words, "-p", str(target)], terminal)
        began = time.monotonic()
        sizes: dict[str, list[int]] = {title: [] for title in pids}
        for fifth in range(1, 6):
            while (left := began + seconds * fifth / 5 - time.monotonic()) > 0:
                if select.select([screen], [], [], left)[0]:
                    os.read(screen, 1 << 16)
            for title, pid in pids.items():
                sizes[title].append(proportional_size(pid))
    print(f"\n{'MiB after seconds':22}" + "".join(f"{seconds * n / 5:9.0f} " for n in range(1, 6)))
    for title, row in sizes.items():
        cells = [judged(f"{size / 2**20:.1f}", 0 < size <= (1 + LEVEL) * row[0]) for size in row]
        print(f"{title:22}" + "".join(f"{cell:>10}" for cell in cells))


def main() -> None:
    parser = argument_parser(__doc__, rounds=7, size=2)
    parser.add_argument("--watch", type=float, default=600, help="the seconds of the long watch")
    arguments = parser.parse_args()
    reckon = arguments.reckon
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.rounds:
            print_slowdowns(reckon, folder, arguments.size, arguments.rounds)
        engines = [e for e in ENGINES if usable(Contender(e, [reckon, "live", "--engine", e], []))]
        print_memory(reckon, folder, arguments.watch, engines)
    print("! marks a missed target")


if __name__ == "__main__":
    main()
