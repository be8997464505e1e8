"""Writes the profiles that reckon.ini's benchmarks read: gate_inputs.py RECKON FOLDER."""

import random
import subprocess
import sys
from pathlib import Path

FUNCTIONS = 2000
SAMPLES = 10_000
SNAPSHOTS = 40


def name(function: int) -> str:
    return f"app::Part{function // 20}<std::vector<int> >::step{function}(char const*, int)"


def random_stacks(seed: int) -> list[list[int]]:
    """Leaf first. Each function has a few callees, so stacks share their roots as real ones do."""
    chance = random.Random(seed)
    stacks = []
    for _ in range(SAMPLES):
        stack = [0]
        for _ in range(chance.randint(3, 20)):
            stack.append((stack[-1] * 7 + 1 + int(chance.expovariate(1.5))) % FUNCTIONS)
        stacks.append(stack[::-1])
    return stacks


def perf_script(stacks: list[list[int]]) -> str:
    return "".join(
        f"app 100/100 {1 + i / 1000:.6f}: 1000000 cpu-clock:\n"
        + "".join(
            f"\t{0x1000 + 64 * f:x} {name(f)}+0x8 (/opt/app)\n  part{f // 20}.cpp:{10 + f % 20}\n"
            for f in stack
        )
        + "\n"
        for i, stack in enumerate(stacks)
    )


def massif(stacks: list[list[int]]) -> str:
    lines = ["desc: (none)", "cmd: app", "time_unit: ms"]
    for snapshot in range(SNAPSHOTS):
        live = stacks[: 10 * (snapshot + 1)]
        size = 100 * len(live)
        lines += ["#-----------", f"snapshot={snapshot}", "#-----------", f"time={snapshot}"]
        lines += [f"mem_heap_B={size}", "mem_heap_extra_B=0", "mem_stacks_B=0"]
        lines += [f"heap_tree={'peak' if snapshot == SNAPSHOTS - 1 else 'detailed'}"]
        lines += [f"n{len(live)}: {size} (heap allocation functions) malloc/new/new[]"]
        lines += [
            f"{' ' * depth}n{int(depth < len(stack))}: 100 0x{0x1000 + 64 * f:X}: {name(f)} "
            f"(part{f // 20}.cpp:{10 + f % 20})"
            for stack in live
            for depth, f in enumerate(stack, 1)
        ]
    return "\n".join(lines) + "\n"


def main(reckon: str, folder: Path) -> None:
    def derive(output: str, *words: str | Path) -> None:
        with (folder / output).open("wb") as file:
            subprocess.run([reckon, *words], stdout=file, check=True)

    folder.mkdir(parents=True, exist_ok=True)
    old, new = random_stacks(1), random_stacks(2)
    (folder / "massif").write_text(massif(old))
    for side, stacks in (("old", old), ("new", new)):
        (folder / f"{side}.perf").write_text(perf_script(stacks))
        derive(f"{side}.reckon", "convert", folder / f"{side}.perf", "--to", "reckon", "-o", "-")
    for kind in ("folded", "pprof", "cachegrind", "callgrind"):
        derive(kind, "convert", folder / "old.reckon", "--to", kind, "-o", "-")
    derive("vtune.csv", "tree", folder / "old.reckon", "--format", "csv")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
