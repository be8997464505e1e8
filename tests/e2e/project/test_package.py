"""What `make package` builds, and the man pages and completion in it."""

import functools
import gzip
import os
import re
import shutil
import unittest
from pathlib import Path

from harness import (
    BUILD_FOLDER,
    HAS_TRANSLATOR,
    PROCESSOR,
    RECKON,
    ROOT,
    UNPRIVILEGED,
    Case,
    Profile,
    available,
    commands,
    help_of,
    must,
    new_folder,
    not_sanitized,
    program,
    run,
)
from repositories import git

VERSION = must(RECKON, "--version").split()[1]
COMMANDS = commands()
DEBIAN_NAMES = {"x86_64": ("amd64", "libzydis"), "aarch64": ("arm64", "libcapstone")}
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


@functools.cache
def package(generator, suffix):
    folder = new_folder()
    must("cpack", "-G", generator, "-B", folder, cwd=BUILD_FOLDER, umask=0o077)
    (path,) = folder.glob(f"reckon?{VERSION}?*{suffix}")
    return path


@functools.cache
def unpacked_tarball():
    folder = new_folder()
    must("tar", "-xpf", package("TGZ", ".tar.gz"), "--strip-components=1", "-C", folder)
    return folder


@not_sanitized
class Packages(Case):
    def assert_works_for_any_user(self, prefix):
        reckon = prefix / "bin/reckon"
        self.assertNotIn(".symtab", must("readelf", "--sections", reckon))
        for recorder in available("cpu", "heap", "count"):
            must(reckon, recorder, program("crowd.c"), "alone", cwd=self.folder, **UNPRIVILEGED)
        heap, count = (self.folder / f"crowd.{name}.reckon" for name in ("heap", "count"))
        self.assertEqual(Profile(heap).costs("allocated_bytes")["member"], 500)
        if HAS_TRANSLATOR:
            self.assertEqual(Profile(count).costs("Ir")["spin"], 200_001)
        self.assertIn("<script", must(reckon, "html", heap, "-o", "-", **UNPRIVILEGED))

    def test_the_tarball(self):
        self.assert_works_for_any_user(unpacked_tarball())

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "it needs dpkg-dev")
    def test_the_debian_package(self):
        path = package("DEB", ".deb")
        must("dpkg-deb", "--extract", path, self.folder / "root")
        prefix = self.folder / "root/usr"
        self.assert_works_for_any_user(prefix)
        self.assertIn("MIT License", (prefix / "share/doc/reckon/copyright").read_text())
        self.assertIn(b".TH", gzip.decompress((prefix / "share/man/man1/reckon.1.gz").read_bytes()))

        depends = must("dpkg-deb", "--field", path, "Depends")
        architecture, decoder = DEBIAN_NAMES[PROCESSOR]
        self.assertEqual(must("dpkg-deb", "--field", path, "Architecture").strip(), architecture)
        self.assertIn(decoder, depends)
        # The embedded heap agent calls _dl_find_object.
        least = re.search(r"libc6 \(>= ([^)]+)", depends)[1]
        must("dpkg", "--compare-versions", least, "ge", "2.35")

    def test_the_changelog_starts_at_this_version(self):
        releases = re.findall(r"(?m)^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text())
        self.assertEqual(releases[0], VERSION)


@not_sanitized
class ManPages(Case):
    def test_each_renders_without_warnings_and_has_all_of_its_help(self):
        environment = {"PATH": os.environ["PATH"], "MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
        for command in [], *([name] for name in COMMANDS):
            with self.subTest(command):
                name = "-".join(["reckon", *command])
                pages = unpacked_tarball() / "share/man"
                result = run("man", "--warnings=w", "-M", pages, name, env=environment)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                # Lines may break anywhere, and headings differ.
                page = "".join(result.stdout.split())
                for part in re.split(r"(?m)^[A-Z][a-z]+:|\n\n", help_of(*command)):
                    self.assertIn("".join(part.replace("`", "").split()), page)


@not_sanitized
@unittest.skipUnless(BASH_COMPLETION.exists(), "it needs bash-completion")
class Completion(Case):
    def complete(self, *lines):
        """Types each line into bash, and returns the words that are offered for its last one."""
        prefix = unpacked_tarball()
        keys = f"PS1=; . {BASH_COMPLETION}\n"
        for line in lines:
            # Insert every completion, and have the line printed.
            keys += f"reckon {line}\x1b*\x01echo \n"
        environment = {
            "PATH": f"{prefix}/bin:/usr/bin:/bin",
            "XDG_DATA_DIRS": f"{prefix}/share:/usr/share",
            "HISTFILE": "",
            "INPUTRC": "/dev/null",
            "TERM": "dumb",
        }
        how = {"env": environment, "cwd": self.folder, "start_new_session": True}
        printed = must("bash", "--norc", "-i", input=keys, **how).splitlines()
        kept = (re.sub(r"[^ =]*$", "", f"reckon {line}") for line in lines)
        return [
            set(after.removeprefix(before.rstrip()).split())
            for before, after in zip(kept, printed, strict=True)
        ]

    def assert_offers(self, cases):
        for (line, words), offered in zip(cases.items(), self.complete(*cases), strict=True):
            with self.subTest(line):
                self.assertEqual(offered, set(words.split()))

    def test_commands(self):
        self.assert_offers({"t": "timeline top tree", "help ": " ".join(COMMANDS)})

    def test_options_are_those_that_the_parser_takes(self):
        commands = [command for command in COMMANDS if command != "valgrind"]
        refusals = (run(RECKON, command, "--?").stderr.split("from:")[1] for command in commands)
        cases = zip(commands, refusals, strict=True)
        self.assert_offers({f"{name} --": text.replace(",", "") for name, text in cases})

    def test_choices_are_those_that_the_parser_takes(self):
        (self.folder / "reckon.ini").write_text("[only]\ncommand = true\n")
        cases = {}
        for command in COMMANDS:
            for option, value in re.findall(r"(?m)^  .{3} (--\S+) (\S+)", help_of(command)):
                if value in ("FILE", "DIR", "PAGE", "OLD", "PID"):
                    continue
                operands = ["absent"] * (2 if "OLD NEW" in help_of(command).split("\n")[0] else 1)
                refusal = run(RECKON, command, f"{option}=?", *operands, cwd=self.folder).stderr
                found = re.search(r"(?:cannot be|no measure) '\?'; choose from: (.*)", refusal)
                cases[f"{command} {option} "] = found[1].replace(",", "") if found else ""
        self.assertEqual(cases["heap --time-unit "], "ms B i")
        self.assert_offers(cases)

    def test_other_ways_to_give_a_value(self):
        self.assert_offers(
            {
                "top --by=f": "file function",
                "top -n 5 --sort t": "total",
                "bench --measure count,h": "count,heap",
                "valgrind --tool=m": "massif",
                "valgrind --tool=massif --time-unit=": "i ms B",
                "valgrind --tool=massif --max": "--max-snapshots=",
            }
        )

    def test_files(self):
        (self.folder / "old.reckon").touch()
        (self.folder / "other").mkdir()
        self.assert_offers(
            {
                "top o": "old.reckon other",
                "diff old.reckon --all ol": "old.reckon",
                "cpu -o ol": "old.reckon",
                "annotate --source o": "other",
            }
        )

    def test_the_measured_command_and_its_own_arguments(self):
        (self.folder / "input.txt").touch()
        self.assert_offers(
            {
                "cpu -- sha256s": "sha256sum",
                "heap -q -o out sha256s": "sha256sum",
                "check HEAD --build make -- sha256s": "sha256sum",
                "valgrind --tool=massif sha256s": "sha256sum",
                "count --cpu=native -- sha256sum --qu": "--quiet",
                "count --cpu=native -- sha256sum --cac": "--cac",
                "cpu -- cat inp": "input.txt",
            }
        )

    def test_revisions(self):
        git(self.folder, "init", "--initial-branch=trunk")
        git(self.folder, "commit", "--allow-empty", "--message=a")
        self.assert_offers({"check -q ": "HEAD trunk", "check HEAD ": ""})
