"""Configuring says why a system cannot build reckon. Headers stand in for the other systems."""

from harness import ROOT, Case, must, only_on, run


class Configuring(Case):
    def header(self, name, text):
        path = self.folder / "include" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def configure(self, *options):
        headers = f"-DCMAKE_INCLUDE_PATH={self.folder}/include"
        return run("cmake", "-S", ROOT, "-B", self.folder / "build", headers, *options)

    def assert_stops(self, reason, *options):
        result = self.configure(*options)
        self.assertNotEqual(result.returncode, 0)
        for phrase in reason, "Debian 12 and 13, Ubuntu 24.04 and later, and Fedora":
            self.assertIn(phrase, " ".join(result.stderr.split()))

    def test_another_c_library(self):
        self.header("stdio.h", "#include_next <stdio.h>\n#undef __GLIBC__\n")
        self.assert_stops("musl", f"-DCMAKE_C_FLAGS=-isystem {self.folder}/include")

    @only_on("x86_64")
    def test_zydis_3_until_it_is_replaced(self):
        major = "#define ZYDIS_VERSION_MAJOR(version) (short)((version) >> 48)\n"
        self.header("Zydis/Zydis.h", major + "#define ZYDIS_VERSION 0x0003000200010000\n")
        self.assert_stops("needs Zydis 4")
        self.header("Zydis/Zydis.h", major + "#define ZYDIS_VERSION 0x0005000000000000\n")
        self.assertEqual(self.configure().returncode, 0)

    def test_the_demanglers_header_where_fedora_has_it(self):
        self.header("demangle.h", "")
        self.assertEqual(self.configure("-G", "Unix Makefiles").returncode, 0)
        must("make", "-C", self.folder / "build/src", "base/demangle.i")
        (text,) = (self.folder / "build").glob("**/demangle.c.i")
        self.assertIn(f'"{self.folder}/include/demangle.h"', text.read_text())
