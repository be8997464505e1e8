"""cargo, go test and ctest: their programs are measured, and their own work is not."""

import json

from harness import HAS_TRANSLATOR, new_folder
from repositories import (
    EXACT,
    ONCE,
    WORK,
    RepositoryCase,
    blamed,
    builds_much,
    git,
    looping,
    rows_with,
)

TWICE = ["--measure", EXACT, "--runs", "2"]

# A round is two instructions, or else two bytes.
RUST_WORK = (
    'unsafe {{ std::arch::asm!("2: dec {{0}}", "jnz 2b", inout(reg) {}u64 => _) }}'
    if HAS_TRANSLATOR
    else 'assert!(format!("{{:p}}", Vec::<u16>::with_capacity({}).as_ptr()).len() > 2)'
)
RUST = """#[test]
fn spins() {{
    WORK
}}
#[test]
fn fails() {{ panic!() }}
""".replace("WORK", RUST_WORK)
RUST_WITH_DOCTEST = "/// ```\n/// panic!()\n/// ```\npub fn f() {}\n"
RUST_IN_ITS_PACKAGE = """#[test]
fn spins() {
    assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "part");
    assert!(std::path::Path::new("tests/speed.rs").exists());
}
"""
GO_TEST = """package p
import ("os"; "testing")
func TestSpins(t *testing.T) {
    if _, err := os.Stat("../p"); err != nil { t.Fatal(err) }
    spin()
}
func TestFails(t *testing.T) { t.Fail() }
"""
# Only the count and resident memory see what Go does.
GO_WORK, GO_METRIC = (
    ("for i := 0; i < {}; i++ {{ sum += i }}", "Ir")
    if HAS_TRANSLATOR
    else ("kept = make([]byte, {}); for i := range kept {{ kept[i] = 1 }}", "resident_bytes")
)
GO = "package p\nvar sum int; var kept []byte\nfunc spin() {{\n    " + GO_WORK + "\n}}\n"


def counts(report, metric=WORK):
    return {r["benchmark"]: r for r in report["rows"] if r["metric"] == metric and not r["symbol"]}


def regressed(report):
    return {row["benchmark"] for row in rows_with(report, "regressed")}


class Launchers(RepositoryCase):
    @builds_much
    def test_cargo_test_shows_the_whole_change(self):
        package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
        workspace = '[workspace]\nmembers = ["part"]\n[profile.release]\nstrip = true\n'
        self.commit(
            {
                "Cargo.toml": package.format("app") + workspace,
                "src/lib.rs": RUST_WITH_DOCTEST,
                "tests/speed.rs": RUST.format(20_000_000),
                "part/Cargo.toml": package.format("part"),
                "part/tests/speed.rs": RUST_IN_ITS_PACKAGE,
            }
        )
        self.put({"tests/speed.rs": RUST.format(30_000_000)})
        self.environment["CARGO_TARGET_DIR"] = str(new_folder())
        command = ["cargo", "test", "--offline", "--release", "--workspace", "spins"]
        report = self.verdict(1, "check", "HEAD", *TWICE, "--", *command)
        self.assertEqual(set(counts(report)), {"app/speed", "part/speed"})
        row = counts(report)["app/speed"]
        self.assertAlmostEqual(row["new"] / row["old"], 1.5, delta=0.02)
        self.assertEqual(regressed(report), {"app/speed"})
        self.assertIn(("speed.rs", 3), blamed(report))
        report = self.verdict(2, "check", "HEAD", *TWICE, "--", *command[:-1], "matches_nothing")
        self.assertIn("runs no benchmark", report["rows"][0]["cause"])

    def test_go_test_has_a_row_for_each_package(self):
        self.commit(
            {"go.mod": "module example.org/m\ngo 1.18\n", "untested/p.go": GO.format(1)}
            | {f"{folder}/p.go": GO.format(20_000_000) for folder in ("p", "inner/p")}
            | {f"{folder}/p_test.go": GO_TEST for folder in ("p", "inner/p")}
        )
        self.put({"inner/p/p.go": GO.format(30_000_000)})
        command = ["go", "test", "./...", "-ldflags=-s -w", "-run", "Spins"]
        report = self.verdict(1, "check", "HEAD", *TWICE, "--", *command)
        rows = counts(report, GO_METRIC)
        self.assertEqual(set(rows), {"example.org/m/p", "example.org/m/inner/p"})
        row = rows["example.org/m/inner/p"]
        self.assertAlmostEqual(row["new"] / row["old"], 1.5, delta=0.03 if HAS_TRANSLATOR else 0.1)
        self.assertIn(("p.go", 4), blamed(report))

    @builds_much
    def test_a_launcher_is_built_with_its_folder_and_environment(self):
        suite = (
            "build = cd / # It ends in a comment.\n[tests]\ncommand = go test -run=Spins$\n"
            "folder = sub dir/p\nenvironment = TAG=chosen GOFLAGS=-tags=${TAG}\n"
        )
        self.commit(
            {
                "reckon.ini": suite,
                "sub dir/p/go.mod": "module p\ngo 1.18\n",
                "sub dir/p/p.go": "//go:build chosen\n\n" + GO.format(1),
                "sub dir/p/p_test.go": GO_TEST,
            }
        )
        results = new_folder()
        result = self.reckon("bench", "-o", results, *ONCE)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual([path.name for path in results.iterdir()], ["p"])
        # The programs are kept in the user's own tree, but do not show as a change.
        self.assertEqual(git(self.folder, "status", "--short"), "")

    def ctest_project(self, tests):
        start = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n"
        self.commit({"CMakeLists.txt": start + tests, "p.c": looping(1000), "data": "x" * 400})
        self.put({"p.c": looping(1500)})
        build = "cmake -B build && cc -g -O1 p.c -o build/p"
        return ["--build", build, "--", "ctest", "--test-dir", "build"]

    def test_each_test_of_ctest_is_a_row(self):
        odd = "<b>sort</b>/n=4:`x` | *y*"
        command = self.ctest_project(
            f'add_test(NAME "{odd}" COMMAND ./p)\n'
            "add_test(NAME reads COMMAND ${CMAKE_BINARY_DIR}/p data\n"
            "         WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"
            "add_test(NAME refuses COMMAND ./p missing)\n"
            "set_tests_properties(refuses PROPERTIES WILL_FAIL ON)\n"
            "add_test(NAME skips COMMAND ./p missing)\n"
            "set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 3)\n"
            "add_test(NAME unwanted COMMAND false)\n"
        )
        results = new_folder()
        options = [*ONCE, "-o", results, "--threshold", f"rea*:{EXACT}=60%"]
        report = self.verdict(1, "check", "HEAD", *options, *command, "-E", "unwanted")
        changes = {name: row["new"] - row["old"] for name, row in counts(report).items()}
        self.assertEqual(changes, {odd: 2 * 500 * 1000, "reads": 2 * 500 * 400, "refuses": 0})
        self.assertEqual(regressed(report), {odd})
        saved = [json.loads(path.read_text()) for path in results.glob("new/*/result.json")]
        self.assertEqual({result["name"] for result in saved}, set(changes))
        self.assertEqual(
            regressed(self.verdict(1, "gate", results / "old", results / "new")), {odd}
        )

    def test_a_fixture_of_ctest_prepares_each_run(self):
        command = self.ctest_project(
            "add_test(NAME down COMMAND rm made)\n"
            "add_test(NAME reads COMMAND ./p made)\n"
            "add_test(NAME up COMMAND cp ../data made)\n"
            "set_tests_properties(down PROPERTIES FIXTURES_CLEANUP f)\n"
            "set_tests_properties(reads PROPERTIES FIXTURES_REQUIRED f)\n"
            "set_tests_properties(up PROPERTIES FIXTURES_SETUP f)\n"
        )
        row = counts(self.verdict(1, "check", "HEAD", *TWICE, *command))["reads"]
        self.assertEqual(row["new"] - row["old"], 2 * 500 * 400)
