"""Code that the linker removed or folded gives no line, name or inlined frame to live code."""

import itertools

from harness import NO_TABLES, Case, line_of, must, needs_translator, program, source_path

COMPILERS = ("g++", "clang++")
LINKERS = ("bfd", "gold", "lld", "mold")


def object_of(source, *flags, compiler):
    return program(source, "-c", "-fPIC", *flags, compiler=compiler)


class Linking(Case):
    recorder = "count"

    def link(self, linker, *words, name="linked"):
        """clang finds every linker, and C is enough to run these programs."""
        path = self.folder / name
        must("clang", f"-fuse-ld={linker}", "-Wl,--gc-sections", *words, "-o", path)
        return path

    def lines(self, path, source):
        """The self and total instructions of each function and line in `source`."""
        rows = self.record([], path).rows("--by", "line", "--leaf")
        return {
            (row["function"], row["line"]): (row["self"]["Ir"], row["total"]["Ir"])
            for row in rows
            if row["file"] == str(source_path(source))
        }


@needs_translator
class Removed(Linking):
    source = "removed_code.cpp"

    def library_lines(self, linker, source, *words):
        exports = self.folder / "exports"
        exports.write_text("{ global: run; local: *; };")
        options = ["-shared", f"-Wl,--version-script={exports}"]
        library = self.link(linker, *options, *words, name="library.so")
        self.assertNotIn("unused", must("nm", library))
        return self.lines(self.link("bfd", source_path("calls_run.c"), library), source)

    def lines_of_build(self, compiler, flags, linker, kind):
        if kind == "-shared":
            built = object_of(self.source, *flags, "-DLIBRARY", compiler=compiler)
            return self.library_lines(linker, self.source, built)
        path = self.link(linker, kind, object_of(self.source, *flags, compiler=compiler))
        self.assertNotIn("unused", must("nm", path))
        return self.lines(path, self.source)

    def assert_as_without(self, compiler, flags, linkers, kind="-pie"):
        expected = self.lines_of_build(compiler, (*flags, "-DLEAN"), "bfd", kind)
        self.assertGreater(expected["run", line_of(self.source, "    brief();")][0], 0)
        for linker in linkers:
            with self.subTest(compiler=compiler, flags=flags, linker=linker, kind=kind):
                self.assertEqual(self.lines_of_build(compiler, flags, linker, kind), expected)

    def test_sections_of_one_function_and_of_many(self):
        for compiler, version in itertools.product(COMPILERS, ("-gdwarf-4", "-gdwarf-5")):
            self.assert_as_without(compiler, (version, "-ffunction-sections"), LINKERS)
            self.assert_as_without(compiler, (version,), LINKERS)

    def test_other_kinds_of_module(self):
        for compiler, kind in itertools.product(COMPILERS, ("-no-pie", "-shared")):
            self.assert_as_without(compiler, ("-gdwarf-5",), ("bfd", "gold"), kind)

    def test_split_and_brief_debug_information(self):
        for compiler, flag in itertools.product(COMPILERS, ("-gsplit-dwarf", "-g1")):
            self.assert_as_without(compiler, (flag,), ("bfd", "gold"))

    def test_a_section_that_begins_without_lines(self):
        for compiler in COMPILERS:
            self.assert_as_without(compiler, ("-DPADDED",), ("gold",))

    def test_tombstones(self):
        for compiler, version in itertools.product(COMPILERS, ("-gdwarf-4", "-gdwarf-5")):
            flags = (version, "-ffunction-sections")
            expected = self.lines_of_build(compiler, (*flags, "-DLEAN"), "bfd", "-pie")
            for tombstone in (1, 2**64 - 1, 2**64 - 2):
                with self.subTest(compiler=compiler, version=version, tombstone=tombstone):
                    option = f"-Wl,-z,dead-reloc-in-nonalloc=.debug_*={tombstone:#x}"
                    built = object_of(self.source, *flags, compiler=compiler)
                    path = self.link("lld", option, built)
                    self.assertEqual(self.lines(path, self.source), expected)

    def test_a_discarded_copy_of_an_inline_function(self):
        source = "discarded_copy.cpp"
        for compiler in COMPILERS:
            first, lean, other = (
                object_of(source, "-fno-exceptions", *flags, compiler=compiler)
                for flags in ([], ["-DOTHER_UNIT", "-DLEAN"], ["-DOTHER_UNIT"])
            )
            expected = self.lines(self.link("bfd", first, lean), source)
            self.assertEqual(expected["shared()", line_of(source, "sink + 1")][0] % 1001, 0)
            for linker in LINKERS:
                with self.subTest(compiler=compiler, linker=linker):
                    self.assertEqual(self.lines(self.link(linker, first, other), source), expected)

    def test_rust(self):
        found = []
        for flags, linker in [(["--cfg", "lean"], "bfd"), *(([], each) for each in LINKERS)]:
            built = self.folder / "rust.o"
            options = ["-O", "-g", "--crate-type=lib", "--emit=obj", "-o", built]
            must("rustc", *options, *flags, source_path("removed_code.rs"))
            found.append(self.library_lines(linker, "removed_code.rs", built))
        self.assertIn(("run", line_of("removed_code.rs", "for i in")), found[0])
        self.assertEqual(found[1:], [found[0]] * len(LINKERS))


@needs_translator
class Folded(Linking):
    source = "folded_code.cpp"

    def test_the_function_that_is_kept_has_its_own_name_and_lines(self):
        for compiler, linker, order in itertools.product(COMPILERS, LINKERS[1:], (1, -1)):
            flags = ["-ffunction-sections", *(["-fno-ipa-icf"] if compiler == "g++" else [])]
            objects = [
                object_of(self.source, *flags, *unit, compiler=compiler)
                for unit in ([], ["-DOTHER_UNIT"])
            ][::order]
            with self.subTest(compiler=compiler, linker=linker, order=order):
                kept = "first" if order == 1 else "other"
                span = [line_of(self.source, f"{kept} {edge}") for edge in ("begins", "ends")]
                lines = self.lines(self.link(linker, "-Wl,--icf=all", *objects), self.source)
                places = [place for place in lines if place[0] != "main" and place[1]]
                names = {name.split("(")[0] for name, _ in places}
                self.assertEqual(names, {kept, f"{kept}_step"})
                self.assertTrue(all(span[0] <= line <= span[1] for _, line in places), places)


class Sampled(Linking):
    recorder = "cpu"

    def test_callers_from_debug_frame(self):
        flags = ("-fno-exceptions", *NO_TABLES, "-DROUNDS=30000000")
        for compiler in COMPILERS:
            with self.subTest(compiler):
                path = self.link("gold", object_of(Removed.source, *flags, compiler=compiler))
                stack = ";".join(self.record([], path).heaviest_stack())
                self.assertRegex(stack, r"^_start;.*;main;run;hot\b")
