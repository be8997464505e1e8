"""The sources have the shape that docs/architecture.md describes."""

import collections
import json
import os
import re
import unittest
from pathlib import Path

from harness import BUILD_FOLDER, HAS_TRANSLATOR, ROOT, must

SOURCES = sorted(path.relative_to(ROOT) for path in (ROOT / "src").rglob("*.[chS]"))
SCRIPTS = [path.relative_to(ROOT) for path in (ROOT / "web").glob("[!nt]*/*.js")]
PROCESSORS = ("x86_64", "aarch64")
SECTIONS = (ROOT / "docs/architecture.md").read_text().split("\n## ")


def section(title):
    return next(text for text in SECTIONS if text.startswith(title))


def layers():
    """Each folder of src in the table's order, with those that it may include from."""
    rows = re.findall(r"^\| `([a-z]+)` \|[^|]+\|([^|]*)\|$", section("Layers"), re.M)
    return {folder: set(re.findall(r"[a-z]+", uses)) for folder, uses in rows}


def orders():
    """For each folder that has sub-folders, their order. "." stands for its own files."""
    rows = re.findall(r"^\| `([\w/]+)` \|([^|]+)\|$", section("Layers"), re.M)
    return {
        Path(folder if folder == "web" else f"src/{folder}"): re.findall(r"[\w.]+", order)
        for folder, order in rows
    }


def includes(path):
    text = (ROOT / path).read_text()
    if path.suffix == ".js":
        names = re.findall(r"""from ["'](\..*)["'];""", text)
        return [Path(os.path.normpath(path.parent / name)) for name in names]
    return [Path("src", name) for name in re.findall(r'^#include "(.*/.*)"', text, re.M)]


def is_for_one_processor(path):
    return "arch" in path.parts


class Layers(unittest.TestCase):
    def test_the_table_has_every_folder_and_no_cycle(self):
        folders = list(layers())
        self.assertCountEqual(folders, [p.name for p in (ROOT / "src").iterdir() if p.is_dir()])
        for index, (folder, uses) in enumerate(layers().items()):
            self.assertLessEqual(uses, set(folders[:index]), folder)

    def test_a_folder_includes_only_what_it_may_use(self):
        reach = {}
        for folder, uses in layers().items():
            reach[folder] = {folder}.union(*(reach[used] for used in uses))
        for path in SOURCES:
            self.assertLessEqual({i.parts[1] for i in includes(path)}, reach[path.parts[1]], path)

    def test_every_sub_folder_has_its_place_in_an_order(self):
        found = collections.defaultdict(set)
        for path in SOURCES + SCRIPTS:
            for folder in path.parents[:-2]:
                if not is_for_one_processor(folder) and folder.parent != Path("src"):
                    found[folder.parent].add(folder.name)
        self.assertEqual(found, {folder: set(order) - {"."} for folder, order in orders().items()})

    def test_a_sub_folder_includes_only_those_before_it(self):
        table = orders()
        for path in SOURCES + SCRIPTS:
            for included in includes(path):
                shared = Path(os.path.commonpath([path.parent, included.parent]))
                if shared not in table or is_for_one_processor(path) or included.name == "arch.h":
                    continue
                user, used = (
                    table[shared].index((*p.parent.relative_to(shared).parts, ".")[0])
                    for p in (path, included)
                )
                self.assertGreaterEqual(user, used, f"{path} includes {included}")

    def test_only_the_agents_see_behind_their_protocols(self):
        for path in SOURCES:
            for included in includes(path):
                if included.parts[1] == "agents" != path.parts[1]:
                    self.assertRegex(str(included), r"/(common|protocol|stats)/", path)
        for path in SOURCES:
            if path.parts[1:3] == ("agents", "translator"):
                self.assertNotIn("heap", [i.parts[2] for i in includes(path)], path)

    def test_only_arch_folders_know_a_processor(self):
        x86 = r"[re](ax|bx|cx|dx|si|di|bp|sp|ip)|r[89]|r1[0-5]|[xyz]mm\d*|cpuid"
        words = rf"(?<![a-z0-9])({x86}|x(16|17|19|2[89]|30)|a64)(?![a-z0-9])"
        names = re.compile(words + "|Zydis|capstone|__x86_64__|__aarch64__|__builtin_ia32", re.I)
        page_size = re.compile(r"PAGE\w* = (4096|0x1000|1 << 12)|& ~?(4095|0xfff)\b")
        for path in SOURCES:
            if not is_for_one_processor(path):
                text = (ROOT / path).read_text()
                self.assertIsNone(names.search(text) or page_size.search(text), path)
                self.assertFalse(any(map(is_for_one_processor, includes(path))), path)

    def test_no_folder_has_more_than_30_files(self):
        folders = ("src", "include", "tests/e2e", "tests/unit", "tests/programs", "docs", "bench")
        paths = [p for name in folders for p in (ROOT / name).rglob("*") if p.is_file()]
        sizes = collections.Counter(p.parent for p in paths + SCRIPTS if p.suffix != ".pyc")
        self.assertEqual([folder for folder, size in sizes.items() if size > 30], [])

    def test_no_type_is_defined_twice(self):
        for processor in PROCESSORS:
            paths = [p for p in SOURCES if processor in p.parts or not is_for_one_processor(p)]
            text = "".join((ROOT / path).read_text() for path in paths)
            names = collections.Counter(re.findall(r"^\} (Rk\w+);", text, re.M))
            self.assertGreater(len(names), 100)
            self.assertEqual([name for name, count in names.items() if count > 1], [])

    def test_the_processors_have_the_same_files(self):
        shared = [path for path in SOURCES if "translator" not in path.parts]
        first, second = (
            {str(path).replace(processor, "") for path in shared if processor in path.parts}
            for processor in PROCESSORS
        )
        self.assertGreater(len(first), 10)
        self.assertEqual(first, second)

    def test_no_more_than_four_files_call_each_other_in_a_circle(self):
        programs = collections.defaultdict(list)
        for entry in json.loads((BUILD_FOLDER / "compile_commands.json").read_text()):
            output = re.search(r" -o (\S*CMakeFiles/(\w+)\.dir\S+)", entry["command"])
            if Path(entry["file"]).is_relative_to(ROOT / "src") and output[2] != "test_pc_map":
                program = output[2] if output[2] in ("translator", "heap_agent") else "reckon"
                programs[program].append(Path(entry["directory"], output[1]))
        self.assertEqual(len(programs), 3 if HAS_TRANSLATOR else 2)
        for objects in programs.values():
            reach = reach_of_calls(objects)
            for name, reached in reach.items():
                circle = sorted(other for other in reached if name in reach[other])
                self.assertLessEqual(len(circle), 4, circle)

    def test_public_headers_show_only_the_c_library(self):
        for path in (ROOT / "include").rglob("*.h"):
            for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.M):
                self.assertRegex(name, r"^(reckon/|std|sys/)", path)


def reach_of_calls(objects):
    """For each object file, all whose symbols it needs, directly or not."""
    definers, needs = {}, collections.defaultdict(set)
    for line in must("nm", "--print-file-name", "-g", "--format=posix", *objects).splitlines():
        name, symbol, kind = re.match(r"(.*): (\S+) (\S)", line).groups()
        if kind == "U":
            needs[name].add(symbol)
        elif symbol.startswith("rk_"):
            definers[symbol] = name
    reach = collections.defaultdict(set)
    for name in map(str, objects):
        pending = [name]
        while pending:
            new = {definers[s] for s in needs[pending.pop()] if s in definers} - reach[name]
            reach[name] |= new
            pending += new
        reach.setdefault(name, set())
    return reach
