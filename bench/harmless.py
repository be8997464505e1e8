"""Counts the alarms of `reckon check` on edits that change no instruction that runs.

Each edit adds a comment, an unused function that shifts the code behind it, or both. The peer is
the usual timing gate: an alarm where the clock shows 3% more time, past its noise.
"""

import argparse
import random
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from checking import busy_machine, check, commit, isolate
from measuring import judged

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/indexer"
UNUSED = '__attribute__((used)) static void unused{}(void) {{ __asm__(".skip {}, 0xcc"); }}\n'
ALARMS_PER_CHECK = 1 / 300


def edit(chance: random.Random, sources: list[Path]) -> None:
    # One source may include the other, so their functions are numbered.
    for index, source in enumerate(chance.sample(sources, min(len(sources), 2))):
        comment = "/* A remark. */\n" * chance.randrange(4)
        shift = UNUSED.format(index, 16 * chance.randrange(8) + 8) if chance.random() < 0.85 else ""
        # Compilers lay functions out in either order.
        text = source.read_text(errors="surrogateescape")
        text = comment + shift + text if chance.random() < 0.5 else comment + text + shift
        source.write_text(text, errors="surrogateescape")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reckon", type=Path)
    parser.add_argument("--project", type=Path, default=EXAMPLE, help="it is copied, not changed")
    parser.add_argument("--sources", default="*.cpp", help="a pattern for the files to edit")
    parser.add_argument("--checks", type=int, default=30, help="on each kind of machine")
    parser.add_argument("--machine", choices=["quiet", "busy"], action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--build", default="make")
    parser.add_argument("--command", default="./indexer index")
    arguments, _ = parser.parse_known_args()
    words = ["--measure", "count,heap,time", "--build", arguments.build]
    words += ["--", *shlex.split(arguments.command)]
    chance = random.Random(arguments.seed)
    row = "{:20}{:>8}{:>9}{:>16}{:>13}{:>10}".format
    print(row("Harmless edits", "checks ", "alarms ", "clock's alarms", "its largest", "median"))
    with tempfile.TemporaryDirectory() as name:
        isolate(Path(name))
        project = Path(name) / "project"
        shutil.copytree(arguments.project, project, ignore=shutil.ignore_patterns(".git"))
        commit(project)
        sources = sorted(project.glob(arguments.sources))
        for machine in arguments.machine or ["quiet", "busy"]:
            alarms, slow_downs, seconds = 0, [], []
            with busy_machine() if machine == "busy" else nullcontext():
                for _ in range(arguments.checks):
                    edit(chance, sources)
                    start = time.monotonic()
                    report = check(arguments.reckon.resolve(), project, words)
                    seconds.append(time.monotonic() - start)
                    if report["verdict"] in ("regressed", "unmeasured"):
                        alarms += 1
                        print(
                            [
                                (r["metric"], r["old"], r["new"], r["verdict"])
                                for r in report["rows"]
                            ]
                        )
                    slow_downs += [
                        r["new"] / r["old"] - 1
                        for r in report["rows"]
                        if r["metric"] == "wall_ns"
                        and r["verdict"] in ("moved", "regressed")
                        and r["new"] > r["old"]
                    ]
                    subprocess.run(["git", "checkout", "--quiet", "."], cwd=project, check=True)
            print(
                row(
                    f"on a {machine} machine",
                    f"{arguments.checks} ",
                    judged(str(alarms), alarms <= ALARMS_PER_CHECK * arguments.checks),
                    str(len(slow_downs)),
                    f"{max(slow_downs, default=0):+.0%}",
                    f"{statistics.median(seconds):.1f} s",
                ),
                flush=True,
            )
    print("! marks a missed target")


if __name__ == "__main__":
    main()
