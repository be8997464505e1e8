"""The cost of dependencies goes to the user's line, with the paths that the real tools give."""

import json
import os
from pathlib import Path

from harness import Case, must, needs_translator, new_folder

RUST_LIBRARY = """#[inline(never)]
pub fn spin(rounds: u64) {
    for i in 0..rounds { unsafe { std::ptr::read_volatile(&i) }; }
}
"""
RUST_MAIN = """fn main() {
    fetched::spin(1_000_000);
    patched::spin(500_000);
    println!();
}
"""
GO_LIBRARY = """package far

var Sum int

//go:noinline
func Spin(rounds int) { for i := 0; i < rounds; i++ { Sum += i } }
"""
GO_MAIN = """package main

import "example.invalid/far"

func main() {
	far.Spin(300000000)
}
"""


def project(files):
    folder = new_folder()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def manifest(name):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2018"\n'


def crate(name):
    return {
        f"vendor/{name}/Cargo.toml": manifest(name),
        f"vendor/{name}/.cargo-checksum.json": json.dumps({"files": {}}),
        f"vendor/{name}/src/lib.rs": RUST_LIBRARY,
    }


class Dependencies(Case):
    def lines(self, profile, *options):
        return [
            (Path(row["file"] or ""), row["line"]) for row in profile.rows("--by", "line", *options)
        ]

    @needs_translator
    def test_a_vendored_crate_is_a_dependency_unless_the_user_has_taken_it_over(self):
        folder = project(
            {
                "Cargo.toml": manifest("app")
                + '[dependencies]\nfetched = "1"\npatched = { path = "vendor/patched" }\n'
                + "[profile.dev]\nopt-level = 1\n",
                ".cargo/config.toml": '[source.crates-io]\nreplace-with = "here"\n'
                + '[source.here]\ndirectory = "vendor"\n',
                "src/main.rs": RUST_MAIN,
                **crate("fetched"),
                **crate("patched"),
            }
        )
        must("cargo", "build", "--offline", "--target-dir", "target", cwd=folder)
        self.recorder = "count"
        profile = self.record(["--stacks"], folder / "target/debug/app")
        self.assertEqual(
            self.lines(profile)[:2],
            [(folder / "src/main.rs", 2), (folder / "vendor/patched/src/lib.rs", 3)],
        )

    def test_a_vendored_go_module_is_a_dependency_with_and_without_trimpath(self):
        module = "example.invalid/far"
        folder = project(
            {
                "go.mod": f"module app\ngo 1.18\nrequire {module} v1.2.3\n",
                "main.go": GO_MAIN,
                "vendor/modules.txt": f"# {module} v1.2.3\n## explicit\n{module}\n",
                f"vendor/{module}/far.go": GO_LIBRARY,
            }
        )
        environment = {**os.environ, "GOPROXY": "off", "GOFLAGS": "-buildvcs=false"}
        for flags in ([], ["-trimpath"]):
            with self.subTest(flags=flags):
                must("go", "build", *flags, cwd=folder, env=environment)
                profile = self.record([], folder / "app")
                for options, expected in ([], ("main.go", 6)), (["--leaf"], ("far.go", 6)):
                    file, line = self.lines(profile, *options)[0]
                    self.assertEqual((file.name, line), expected)
