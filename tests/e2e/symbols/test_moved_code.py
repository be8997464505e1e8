"""Code that a program moves to other memory at the same address keeps its names."""

from harness import (
    RECKON,
    Case,
    Profile,
    available,
    both_engines,
    line_of,
    must,
    needs_translator,
    program,
)

WAYS = ("anonymous", "unmapped", "mremap", "memfd", "shared", "file", "segment", "whole")
SOURCE = "moved_code.c"
# The second has the ELF header among its code, and the third has segments that share a page.
LAYOUTS = ((), ("-no-pie", "-Wl,-z,noseparate-code"), ("-fuse-ld=lld",))


def build(*flags):
    mover = program("mover.c", "-shared", "-fPIC")
    return program(SOURCE, "-Wl,--no-as-needed", mover, *flags)


def builds():
    """Each way with the first layout, and the two that differ most with the others."""
    return [
        (layout, how, build(*layout))
        for layout in LAYOUTS
        for how in (("anonymous", "memfd") if layout else WAYS)
    ]


class MovedCode(Case):
    def assert_named(self, profile, marker):
        self.assertEqual(profile.heaviest_stack("--focus", "leaf")[:1], ("_start",))
        self.assertIn("main;work;leaf", ";".join(profile.heaviest_stack("--focus", "leaf")))
        self.assertEqual(profile.rows("--by", "line")[0]["line"], line_of(SOURCE, marker))
        self.assertEqual(profile.percent("[unknown JIT]", "total"), 0)

    @both_engines
    def test_cpu(self, engine):
        for layout, how, path in builds():
            with self.subTest(layout=layout, how=how):
                self.assert_named(self.record(engine, path, how, 100), "hot line")

    @both_engines
    def test_attaching_afterwards(self, engine):
        for layout, how, path in builds():
            with self.subTest(layout=layout, how=how):
                process = self.start(path, how, 100000)
                process.stdout.readline()
                options = ["-o", self.output, "-p", process.pid, "--duration", 0.3]
                must(RECKON, "cpu", *engine, *options)
                self.end(process)
                self.assert_named(Profile(self.output), "hot line")

    @needs_translator
    def test_count(self):
        self.recorder = "count"
        for layout, how, path in builds():
            with self.subTest(layout=layout, how=how):
                self.assert_named(self.record(["--stacks"], path, how, 20), "hot line")

    def test_heap(self):
        self.recorder = "heap"
        for how in ("anonymous", "mremap", "memfd"):
            for options in map(str.split, available("", "--translate", "--pages")):
                with self.subTest(how=how, options=options):
                    self.assert_named(self.record(options, build(), how, 1), "allocating line")
            with self.subTest(how=how, options="--resident"):
                profile = self.record(["--resident"], build(), how, 50)
                self.assertEqual(profile.heaviest_stack()[-3:], ("main", "work", "leaf"))

    def assert_library_then_generated(self, options):
        library = build("-shared", "-fPIC")
        for how in ("anonymous", "mremap", "memfd"):
            with self.subTest(how=how):
                profile = self.record(options, build(), how, 300, library)
                self.assertGreater(profile.percent("leaf"), 3)
                self.assertGreater(profile.percent("[unknown JIT]"), 3)
                self.assertLess(profile.percent("work"), 1)

    @both_engines
    def test_generated_code_does_not_get_a_library_s_names(self, engine):
        self.assert_library_then_generated(engine)

    @needs_translator
    def test_nor_in_a_count(self):
        self.recorder = "count"
        self.assert_library_then_generated([])
