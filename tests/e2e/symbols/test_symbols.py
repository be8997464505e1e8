"""Names, lines and inlined frames, from every kind of build."""

import os
import re
import shutil
import struct
from pathlib import Path

from harness import (
    UNPRIVILEGED,
    Case,
    Profile,
    available,
    both_engines,
    compile_to,
    has_perf,
    line_of,
    must,
    program,
    source_path,
)

UNITS = "first_unit.c second_unit.c"


def section_offset(path, name):
    headers = must("readelf", "-SW", path)
    return int(re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+)", headers)[1], 16)


class DebugInformation(Case):
    def build(self, *flags, compiler="gcc", name="program"):
        """Through object files, which decides where split debug information goes."""
        objects = [
            compile_to(
                self.folder / f"{Path(source).stem}.o", source, "-c", *flags, compiler=compiler
            )
            for source in UNITS.split()
        ]
        must(compiler, *flags, *objects, "-o", self.folder / name)
        return self.folder / name

    def assert_whole(self, path, **how):
        profile = self.record([], path, **how)
        for unit in ("first_unit", "second_unit"):
            stack = profile.heaviest_stack("--focus", unit)
            self.assertEqual((stack[0], *stack[-4:]), ("_start", "main", unit, "middle", "inner"))
        self.assert_hot_line(profile)
        self.assertEqual(len([row for row in profile.functions if row["function"] == "inner"]), 1)
        return profile

    def assert_hot_line(self, profile):
        row = profile.rows("--by", "line")[0]
        expected = (str(source_path("inlined.h")), line_of("inlined.h", "hot line"))
        self.assertEqual((row["file"], row["line"]), expected)

    def detach_debug_file(self, path, debug_file):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        must("objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug_file)
        must("strip", path)

    def test_compilers_and_dwarf_versions(self):
        for compiler in ("gcc", "clang"):
            for flags in (["-gdwarf-4"], ["-gdwarf-5"], ["-g", "-gz"], ["-ffunction-sections"]):
                with self.subTest(compiler=compiler, flags=flags):
                    self.assert_whole(self.build(*flags, compiler=compiler))

    def test_link_time_optimisation(self):
        self.assert_whole(self.build("-g", "-O2", "-flto"))

    def test_other_compressions(self):
        for method in ("zlib-gnu", "zstd"):
            with self.subTest(method):
                if method not in must("objcopy", "--help"):
                    self.skipTest(f"objcopy has no {method}")
                path = self.build()
                must("objcopy", f"--compress-debug-sections={method}", path)
                self.assert_whole(path)

    def test_linkers_with_and_without_pie(self):
        stacks = set()
        for linker in ("bfd", "lld", "mold"):
            for pie in (["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]):
                with self.subTest(linker=linker, pie=pie):
                    path = self.build(*pie, f"-fuse-ld={linker}", compiler="clang")
                    stacks.add(self.assert_whole(path).heaviest_stack("--focus", "first_unit"))
        self.assertEqual(len(stacks), 1)

    def test_static(self):
        for flag in ("-static", "-static-pie"):
            with self.subTest(flag):
                self.assert_whole(self.build(flag))

    def test_debuglink(self):
        for build_id in ("sha1", "none"):
            with self.subTest(build_id=build_id):
                path = self.build(f"-Wl,--build-id={build_id}")
                debug_file = self.folder / "program.debug"
                self.detach_debug_file(path, debug_file)
                must("objcopy", f"--add-gnu-debuglink={debug_file}", path)
                self.assert_whole(path)

                other = self.build("-O1", f"-Wl,--build-id={build_id}", name="other")
                self.detach_debug_file(other, debug_file)
                profile = self.record([], path)
                self.assertRegex(profile.notes, f"{debug_file} was not used: it is stale")
                self.assertRegex(profile.functions[0]["function"], r"^program\+0x")

                debug_file.unlink()
                self.assertIn("program.debug is missing", self.record([], path).notes)

    def test_build_id_folder(self):
        path = self.build("-Wl,--build-id=0xabcdef0123456789")
        self.detach_debug_file(path, self.folder / "debug/.build-id/ab/cdef0123456789.debug")
        self.assert_whole(path, env={**os.environ, "RECKON_DEBUG_PATH": str(self.folder / "debug")})

    def test_mini_debug_info(self):
        path = self.build("-Wl,--export-dynamic-symbol=main")
        mini = self.folder / "mini"
        must("objcopy", "--only-keep-debug", path, mini)
        must("objcopy", "--strip-all", "--keep-symbol=first_unit", mini)
        must("strip", path)
        must("xz", mini)
        packed = mini.with_suffix(".xz")
        must("objcopy", f"--add-section=.gnu_debugdata={packed}", path)
        stack = self.record([], path).heaviest_stack("--focus", "first_unit")
        self.assertEqual(stack[-2:], ("main", "first_unit"))

        packed.write_bytes(packed.read_bytes()[:-100])
        must("objcopy", f"--update-section=.gnu_debugdata={packed}", path)
        self.assertRegex(self.record([], path).functions[0]["function"], r"^program\+0x")

    def test_dwz(self):
        paths = [self.build("-gdwarf-4", name=name) for name in ("program", "twin")]
        must("dwz", "-m", self.folder / "shared.debug", "-M", "shared.debug", *paths)
        self.assert_whole(paths[0])

    def test_split_dwarf(self):
        for compiler, version, packer in (
            ("gcc", "-gdwarf-4", shutil.which("dwp")),
            ("gcc", "-gdwarf-5", None),
            ("clang", "-gdwarf-4", "llvm-dwp"),
            ("clang", "-gdwarf-5", "llvm-dwp"),
        ):
            with self.subTest(compiler=compiler, version=version):
                path = self.build(version, "-gsplit-dwarf", compiler=compiler)
                package = self.folder / "program.dwp"
                self.assert_whole(path)
                pieces = list(self.folder.glob("*.dwo"))
                if packer:
                    must(packer, "-o", package, *pieces)
                for piece in pieces:
                    piece.unlink()
                if packer:
                    self.assert_whole(path)
                    package.unlink()
                profile = self.record([], path)
                self.assertIn("first_unit.dwo is missing", profile.notes)
                self.assert_hot_line(profile)

    def mixed_build(self):
        first = compile_to(self.folder / "first.o", "first_unit.c", "-c", "-gdwarf-5")
        second = compile_to(
            self.folder / "second.o", "second_unit.c", "-c", "-gdwarf-5", compiler="clang"
        )
        must("gcc", first, second, "-o", self.folder / "mixed")
        return self.folder / "mixed"

    def test_gcc_and_clang_objects_together(self):
        self.assert_whole(self.mixed_build())

    def test_an_unreadable_unit_costs_only_its_own_lines(self):
        # The abbreviations' offset, and the version.
        for offset, damage in ((8, struct.pack("<I", 0x7FFFFFF0)), (4, struct.pack("<H", 99))):
            with self.subTest(offset=offset):
                path = self.mixed_build()
                with path.open("r+b") as file:
                    file.seek(section_offset(path, ".debug_info") + offset)
                    file.write(damage)
                profile = self.record([], path)
                self.assertEqual(profile.heaviest_stack("--focus", "first_unit")[-1], "first_unit")
                self.assertEqual(profile.heaviest_stack("--focus", "second_unit")[-1], "inner")
                self.assertIn("1 unit(s) whose debug information is unreadable", profile.notes)

    def test_stripped_code_is_grouped_by_function(self):
        path = compile_to(self.folder / "split", "split.c")
        starts = {line.split()[-1]: line.split()[0] for line in must("nm", path).splitlines()}
        must("strip", path)
        profile = self.record([], path, 2)
        expected = [f"split+{int(starts[name], 16):#x}" for name in ("sixty", "thirty", "ten")]
        self.assertEqual([row["function"] for row in profile.functions[:3]], expected)

    def test_a_nameless_libc_gets_the_name_of_its_package(self):
        libc = Path(must("gcc", "-print-file-name=libc.so.6").strip())
        build_id = re.search(r"Build ID: (\w+)", must("readelf", "-n", libc))[1]
        copy = self.folder / libc.name
        # No debug file that is installed has this id.
        copy.write_bytes(libc.read_bytes().replace(bytes.fromhex(build_id), b"\1" * 20))
        must("objcopy", "--remove-section=.gnu_debugdata", copy)
        how = {"env": {**os.environ, "LD_LIBRARY_PATH": str(self.folder)}}
        for self.recorder in available("cpu", "count"):
            hot = self.record([], program("owner.cpp", compiler="g++"), **how)
            self.assertEqual(hot.result.stderr.count("libc6-dbg"), 1)
            self.assertIn("glibc-debuginfo", hot.notes)
            self.assertNotIn("libc6-dbg", self.record([], program("split.c"), 1, **how).notes)

    def test_line_zero(self):
        profile = self.record([], program("no_line.c", compiler="clang"))
        rows = profile.rows("--by", "line")
        self.assertEqual((rows[0]["function"], rows[0]["line"]), ("merged", None))
        self.assertEqual(sum(row["self"]["cpu_ns"] for row in rows), profile.totals["cpu_ns"])
        self.assertRegex(profile.result.stderr, r"no_line.c \(no line\) +merged")


class Languages(Case):
    def test_cpp_names_and_owner_lines(self):
        for compiler, flags in (("g++", ()), ("clang++", ()), ("g++", ("-static",))):
            with self.subTest(compiler=compiler, flags=flags):
                profile = self.record([], program("owner.cpp", *flags, compiler=compiler))
                self.assertGreater(
                    profile.percent("shop::Ledger::order(unsigned int)", "total"), 35
                )
                rows = profile.rows("--by", "line")[:2]
                lines = {line_of("owner.cpp", mark) for mark in ("sorting line", "wiping line")}
                self.assertEqual({row["line"] for row in rows}, lines)
                self.assertIn("shop::wipe", [row["function"].split("(")[0] for row in rows])
                leaf = profile.rows("--by", "line", "--leaf")[0]
                self.assertNotIn("owner.cpp", leaf["file"] or "")

    def test_copies_of_a_function_are_one_row_and_lambdas_are_not(self):
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                profile = self.record([], program("copies.cpp copies_other.cpp", compiler=compiler))
                rows = profile.functions[:3]
                self.assertEqual(rows[0]["function"], "mix(int)")
                self.assertAlmostEqual(profile.percent("mix(int)", "total"), 50, delta=5)
                lambdas = [
                    line_of("copies.cpp", f"{which} lambda") for which in ("first", "second")
                ]
                self.assertEqual([row["line"] for row in rows[1:]], lambdas)

    def test_a_name_that_the_demangler_rejects(self):
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                profile = self.record([], program("new_mangling.cpp", compiler=compiler))
                self.assertEqual(profile.heaviest_stack()[-2:], ("main", "shop::Till<char>::add"))

    def test_rust(self):
        for mangling in ([], ["-C", "symbol-mangling-version=v0"]):
            with self.subTest(mangling):
                path = self.folder / "names"
                must("rustc", "-O", "-g", *mangling, source_path("names.rs"), "-o", path)
                profile = self.record([], path)
                stack = [re.sub("[<>]", "", name) for name in profile.heaviest_stack()]
                expected = [
                    "names::main",
                    "names::engine::Mixer::churn",
                    "names::engine::Mixer::step",
                ]
                self.assertEqual([stack[0], *stack[-3:]], ["_start", *expected])
                self.assertEqual(
                    profile.rows("--by", "line")[0]["line"], line_of("names.rs", "hot line")
                )


class ChangingCode(Case):
    def plugin(self, name, *flags):
        path = self.folder / f"{name}.so"
        return compile_to(path, "plugin.c", "-shared", "-fPIC", f"-DNAME=in_{name}", *flags)

    def assert_a_then_b(self, profile):
        self.assertEqual(len(set(profile.result.stdout.split())), 1, "they share an address")
        self.assert_milliseconds(profile, "in_a", 100, delta=30)
        self.assert_milliseconds(profile, "in_b", 300, delta=45)

    @both_engines
    def test_libraries_at_one_address(self, engine):
        host = program("plugin_host.c")
        self.assert_a_then_b(
            self.record(engine, host, self.plugin("a"), 100, "", self.plugin("b"), 300, "")
        )

    @both_engines
    def test_a_library_is_replaced_and_loaded_again(self, engine):
        for tool, flags in (("mv", ()), ("cp", ()), ("mv", ("-Wl,--build-id=none",))):
            with self.subTest(tool=tool, flags=flags):
                a, b = self.plugin("a", *flags), self.plugin("b", *flags)
                arguments = [a, 100, f"sleep 0.3; {tool} {b} {a}", a, 300, ""]
                self.assert_a_then_b(self.record(engine, program("plugin_host.c"), *arguments))

    @both_engines
    def test_a_library_is_deleted_while_loaded(self, engine):
        for how in ({}, UNPRIVILEGED) if has_perf(unprivileged=True) else ({},):
            self.output.unlink(missing_ok=True)
            profile = self.record(
                engine, program("plugin_host.c"), self.plugin("a"), 300, "-", **how
            )
            self.assertEqual(profile.heaviest_stack()[-3:], ("main", "run", "in_a"))

    def test_a_rebuild_does_not_change_a_profile(self):
        path = shutil.copy(program("split.c"), self.folder)
        before = self.record([], path, 1)
        shutil.copy(program("stacks.c"), path)
        self.assertEqual(Profile(self.output).functions, before.functions)
        self.assertEqual(before.functions[0]["function"], "sixty")

    @both_engines
    def test_generated_code(self, engine):
        profile = self.record(engine, program("jit.c"), "map")
        os.unlink(profile.result.stdout.strip())
        self.assertEqual(profile.heaviest_stack()[-2:], ("main", "Compiled:later one"))
        profile = self.record(engine, program("jit.c"))
        self.assertEqual(
            [row["function"] for row in profile.functions if row["module"] == "[jit]"],
            ["[unknown JIT]"],
        )
        self.assertGreater(profile.percent("[unknown JIT]"), 85)
