"""Measures `reckon cpu` beside `perf record --call-graph dwarf` and `perf report`.

Each round runs every contender once, in rotating order, and compares it with the plain runs on
either side of it. The figures are medians over the rounds.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measuring import argument_parser, built, execute, judged
from workloads import WORKLOADS


@dataclass(frozen=True)
class Contender:
    name: str
    record: list[str]
    report: list[str]
    output: Path | None = None


@dataclass(frozen=True)
class Run:
    program_seconds: float
    cpu_seconds: float
    report_seconds: float
    file_bytes: int
    peak_kib: int


@dataclass(frozen=True)
class Figures:
    slowdown_percent: float
    cpu_ratio: float
    report_seconds: float
    file_bytes: float


def measure(contender: Contender, command: list[str], folder: Path) -> Run:
    times = folder / "times"
    if contender.output:
        contender.output.unlink(missing_ok=True)
    cpu, peak = execute([*contender.record, built(folder, "stopwatch.c"), str(times), *command])
    if contender.report:
        cpu += execute(contender.report)[0]
    reported = time.monotonic()
    start, end = map(float, times.read_text().split())
    size = contender.output.stat().st_size if contender.output else 0
    return Run(end - start, cpu, reported - end, size, peak)


def compare(
    contenders: list[Contender], command: list[str], folder: Path, rounds: int
) -> dict[str, Figures]:
    plain = Contender("plain", [], [])
    samples: dict[str, list[Figures]] = {contender.name: [] for contender in contenders}
    before = measure(plain, command, folder)
    for number in range(rounds):
        turn = number % len(contenders)
        for contender in contenders[turn:] + contenders[:turn]:
            run = measure(contender, command, folder)
            after = measure(plain, command, folder)
            slowdown = 2 * run.program_seconds / (before.program_seconds + after.program_seconds)
            cpu_ratio = 2 * run.cpu_seconds / (before.cpu_seconds + after.cpu_seconds)
            samples[contender.name].append(
                Figures(100 * (slowdown - 1), cpu_ratio, run.report_seconds, run.file_bytes)
            )
            before = after
    return {name: median_figures(figures) for name, figures in samples.items()}


def median_figures(figures: list[Figures]) -> Figures:
    def median(field: Callable[[Figures], float]) -> float:
        return statistics.median(map(field, figures))

    return Figures(
        median(lambda f: f.slowdown_percent),
        median(lambda f: f.cpu_ratio),
        median(lambda f: f.report_seconds),
        median(lambda f: f.file_bytes),
    )


def complete_percent(contender: Contender) -> float:
    """The share of the stacks that reach their entry point."""
    profile = json.loads(subprocess.check_output([*contender.report, "--format", "json"]))
    cut = [row for row in profile["rows"] if row["function"] == "[truncated]"]
    return float(100 - sum(100 * r["total"]["samples"] / profile["totals"]["samples"] for r in cut))


def print_row(*cells: str) -> None:
    print("{:9}{:15}{:>10}{:>11}{:>23}{:>25}{:>10}".format(*cells), flush=True)


def print_figures(workload: str, contender: Contender, own: Figures, peer: Figures | None) -> None:
    report = f"{own.report_seconds * 1000:.0f} ms"
    size = f"{own.file_bytes / 1024:,.0f} KiB"
    if contender.name == "perf":
        slowdown, cpu = f"{own.slowdown_percent:+.1f}% ", f"{own.cpu_ratio:.2f}x "
        print_row(workload, contender.name, slowdown, cpu, report + " ", size + " ", "")
        return
    if peer:
        quicker, smaller = (
            peer.report_seconds / own.report_seconds,
            peer.file_bytes / own.file_bytes,
        )
        report = judged(f"{report}, {quicker:.0f}x quicker", quicker >= 4)
        size = judged(f"{size}, {smaller:,.0f}x smaller", smaller >= 100)
    complete = complete_percent(contender)
    limit = 8 if contender.name.endswith("ptrace") else 5
    print_row(
        workload,
        contender.name,
        judged(f"{own.slowdown_percent:+.1f}%", own.slowdown_percent <= limit),
        judged(f"{own.cpu_ratio:.2f}x", own.cpu_ratio <= 1.12),
        report,
        size,
        judged(f"{complete:.1f}%", complete >= 99),
    )


def usable(contender: Contender) -> bool:
    try:
        execute([*contender.record, "true"])
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"{contender.name} cannot run here and is left out: {error}", file=sys.stderr)
        return False
    return True


def contenders_in(folder: Path, reckon: str) -> list[Contender]:
    contenders = []
    for engine in ("perf", "ptrace"):
        output = folder / f"{engine}.reckon"
        record = [reckon, "cpu", "--engine", engine, "-F", "999", "-o", str(output), "--"]
        contenders.append(
            Contender(f"reckon {engine}", record, [reckon, "top", str(output)], output)
        )
    data = folder / "perf.data"
    record = ["perf", "record", "-N", "-F", "999", "--call-graph", "dwarf", "-o", str(data), "--"]
    contenders.append(
        Contender(
            "perf", record, ["perf", "report", "--stdio", "--no-inline", "-i", str(data)], data
        )
    )
    return [contender for contender in contenders if usable(contender)]


def print_memory(contenders: list[Contender], folder: Path, size: float) -> None:
    """sqlite3 needs less memory than reckon, so the peak of the two together is reckon's."""
    print("\nPeak memory of the recorder on sqlite3")
    for contender in contenders:
        if contender.name != "perf":
            short, long = (
                measure(contender, WORKLOADS["sqlite3"](folder, size * factor), folder).peak_kib
                for factor in (1, 10)
            )
            print(f"{contender.name:15}{short:,} KiB; ten times as long: {long:,} KiB")


def main() -> None:
    arguments = argument_parser(__doc__, rounds=7, size=3).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        contenders = contenders_in(folder, arguments.reckon)
        print_row("", "", "slowdown ", "total CPU ", "exit to report ", "file ", "complete ")
        print_row("target", "", "5%, 8% ", "1.12x ", "4x quicker ", "100x smaller ", "99% ")
        results = []
        for workload, prepare in WORKLOADS.items():
            figures = compare(contenders, prepare(folder, arguments.size), folder, arguments.rounds)
            for contender in contenders:
                print_figures(workload, contender, figures[contender.name], figures.get("perf"))
            results.append(figures)
        for contender in contenders:
            mean = statistics.geometric_mean(each[contender.name].cpu_ratio for each in results)
            cell = judged(f"{mean:.2f}x", mean <= 1.05 or contender.name == "perf")
            print_row("mean", contender.name, "", cell, "target: 1.05x ", "", "")
        print("! marks a missed target")
        print_memory(contenders, folder, arguments.size)


if __name__ == "__main__":
    main()
