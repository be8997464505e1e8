"""Measures both simulations beside Cachegrind, and `--stacks` beside Callgrind.

All CPU time counts, until the profile is written. Each run is compared with the plain runs on
either side of it, and the figures are medians over the rounds.
"""

import statistics
from functools import partial

from count import Tools, measuring_tools
from count_workloads import WORKLOADS
from measuring import execute, judged, relative_costs

CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


def print_row(*cells: str) -> None:
    print(("{:22}" + "{:>12}" * (len(cells) - 1)).format(*cells), flush=True)


def print_speed(title: str, costs: list[float]) -> None:
    own, cachegrind, stacks, callgrind = costs
    cells = []
    for ours, theirs, target in ((own, cachegrind, 4), (stacks, callgrind, 6)):
        is_met = theirs / ours >= target or title != "geometric mean"
        cells += [f"{ours:.1f}x ", f"{theirs:.1f}x ", judged(f"{theirs / ours:.1f}x", is_met)]
    print_row(title, *cells)


def cpu_seconds(command: list[str]) -> float:
    return execute(command)[0]


def measure(tools: Tools, command: list[str], rounds: int) -> list[float]:
    both = ["--cache-sim=yes", "--branch-sim=yes", "--vex-guest-chase=no", *CACHES]
    callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={tools.folder / 'calls'}"]
    stacks = [tools.reckon, "count", "--stacks", "-o", str(tools.folder / "stacks"), "--"]
    commands = [
        tools.count(command, "--cache", "--branch", "--cpu", "x86-64-v3"),
        tools.cachegrind(command, *both),
        [*stacks, *command],
        [*callgrind, *command],
    ]
    return relative_costs([partial(cpu_seconds, words) for words in commands], command, rounds)


def gap(tools: Tools, events: list[str], most: float) -> str:
    own, peer = (sum(tools.total(name, event) for event in events) for name in ("own", "peer"))
    percent = 100 * (own / peer - 1)
    return judged(f"{percent:+.2f}%", abs(percent) <= most)


def main() -> None:
    with measuring_tools(__doc__, rounds=1, size=0.3) as (tools, arguments):
        print_row(
            "CPU time, plain = 1",
            "simulating ",
            "Cachegrind ",
            "quicker ",
            "--stacks ",
            "Callgrind ",
            "quicker ",
        )
        print_row("target of the mean", "", "", "4x ", "", "", "6x ")
        results, gaps = [], {}
        for name, prepare in WORKLOADS.items():
            command = prepare(tools.folder, arguments.size)
            results.append(measure(tools, command, arguments.rounds))
            print_speed(name, results[-1])
            execute(tools.as_cachegrind(command, "--cache-sim=yes", *CACHES))
            gaps[name] = [gap(tools, ["Dr", "Dw"], 2), gap(tools, ["D1mr", "D1mw"], 5)]
        print_speed(
            "geometric mean",
            [statistics.geometric_mean(column) for column in zip(*results, strict=True)],
        )
        print()
        print_row("Against Cachegrind", "references ", "D1 misses ")
        print_row("target", "2% ", "5% ")
        for name, cells in gaps.items():
            print_row(name, *cells)
        print("! marks a missed target")


if __name__ == "__main__":
    main()
