"""Programs with different kinds of code. A size of 1 takes about a second."""

import subprocess
from pathlib import Path

from heap_workloads import Workload, containers, lua
from workloads import python3, sqlite3

CPLUSPLUS = """
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>
template <int N> struct Item { int key[N]; std::string name; };
template <int N> void report(std::istream &in) {
    std::unordered_map<std::string, std::shared_ptr<Item<N>>> items;
    std::vector<Item<N>> sorted;
    for (Item<N> item; in >> item.name >> item.key[N - 1];) {
        items[item.name] = std::make_shared<Item<N>>(item);
        sorted.push_back(item);
    }
    auto by_name = [](auto &a, auto &b) { return a.name < b.name; };
    std::stable_sort(sorted.begin(), sorted.end(), by_name);
    std::map<int, std::function<void()>> jobs;
    for (auto &item : sorted)
        jobs[item.key[0]] = [&] { std::cout << items.at(item.name)->key[N - 1]; };
    for (auto &job : jobs)
        job.second();
}
"""


def compiler_proper() -> str:
    return subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()


def xz(folder: Path, size: float) -> list[str]:
    data = folder / "work.bin"
    with open(compiler_proper(), "rb") as source:
        source.seek(8_000_000)
        data.write_bytes(source.read(round(4_000_000 * size)))
    # With --stdout, xz forbids itself, and so Valgrind, to create a file.
    return ["xz", "--threads=1", "--keep", "--force", str(data)]


def cc1plus(folder: Path, size: float) -> list[str]:
    """Far more code than the others, most of which runs only a few times."""
    source = folder / "work.ii"
    uses = (f"template void report<{n + 1}>(std::istream &);\n" for n in range(round(4 * size)))
    preprocess = ["g++", "-E", "-x", "c++", "-", "-o", str(source)]
    subprocess.run(preprocess, input=CPLUSPLUS + "".join(uses), text=True, check=True)
    return [compiler_proper(), "-quiet", "-fpreprocessed", "-O2", str(source), "-o", "/dev/null"]


WORKLOADS: dict[str, Workload] = {
    "sqlite3": sqlite3,
    "lua": lua,
    "xz": xz,
    "cc1plus": cc1plus,
    "python3": python3,
    "containers": containers,
}
