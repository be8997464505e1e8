"""`reckon check` in the repositories that people have: branches, clones, submodules and more."""

import os
import shutil
import unittest

from harness import (
    NOBODY,
    RECKON,
    must,
    needs_address_limit,
    new_folder,
    program,
    run,
    within_memory,
)
from repositories import EXACT, LoopCase, git, looping, rows_with


class Baselines(LoopCase):
    def test_a_branch_that_has_moved_on(self):
        base = self.commit({"p.c": looping(2000)})
        git(self.folder, "branch", "notes")
        tip = self.commit({"p.c": looping(1000)})
        git(self.folder, "tag", "faster")
        git(self.folder, "checkout", "--quiet", "notes")
        self.commit({"NOTES": "Only a note.\n"})
        for revision in "main", "main...", "main...HEAD", "faster...":
            report = self.compare(0, "./p", revision=revision)
            self.assertIn(f"merge base, {base[:12]}", report["notes"])
        for revision in "faster", tip, "main^0":
            self.assert_added_rounds(self.compare(1, "./p", revision=revision), 1000000)

    def test_the_change_that_adds_the_suite(self):
        self.commit({"README": ""})
        self.put({"p.c": looping(1), "reckon.ini": f"build = {self.build}\n[b]\ncommand = ./p\n"})
        report = self.verdict(0, "check", "HEAD", "--runs", "1")
        self.assertEqual([row["benchmark"] for row in rows_with(report, "added")], ["b"])
        self.put({"p.c": "no C"})
        self.verdict(2, "check", "HEAD")

    def test_a_clone_of_depth_one(self):
        self.commit({"p.c": looping(1000)})
        self.commit({"p.c": looping(2000)})
        clone = new_folder()
        git(clone, "clone", "--quiet", "--depth=1", f"file://{self.folder}", ".")
        result = self.reckon("check", "HEAD~1", "--", "true", cwd=clone)
        self.assert_fails(result, 2, "`git fetch --deepen=1`")
        git(clone, "fetch", "--quiet", "--deepen=1")
        self.compare(1, "./p", revision="HEAD~1", cwd=clone)


class Copies(LoopCase):
    def test_branches_tags_and_remotes_without_their_password(self):
        commit = self.commit({"p.c": looping(1)})
        git(self.folder, "tag", "--annotate", "--message", "One", "v1")
        git(self.folder, "remote", "add", "origin", "https://me:secret@example.invalid/p.git")
        git(self.folder, "update-ref", "refs/remotes/origin/main", commit)
        log = new_folder() / "log"
        asked = (
            "rev-parse origin/main",
            "describe",
            "branch --show-current",
            "remote get-url origin",
        )
        build = "".join(f"git {words} >>{log} && " for words in (*asked, "ls-files", "status -s"))
        self.environment["GIT_DEFAULT_REF_FORMAT"] = "reftable"
        self.compare(0, "./p", build=build + self.build)
        answers = [commit, "v1", "main", "https://example.invalid/p.git", "p.c"]
        self.assertEqual(log.read_text().split(), answers * 2)

    def test_a_sparse_checkout(self):
        self.commit({"src/p.c": looping(1000), "other/broken.c": "no C", "other/gone.c": "no C"})
        git(self.folder, "rm", "--quiet", "other/gone.c")
        self.commit({})
        git(self.folder, "sparse-checkout", "set", "src")
        self.put({"src/p.c": looping(1500)})
        report = self.compare(1, "./p", build="cc -O1 */*.c -o p", revision="HEAD~1")
        self.assert_added_rounds(report, 500000)

    def test_a_submodule_that_is_moved_or_lacks_the_commit(self):
        first = self.commit({"p.c": looping(1000)})
        outer = new_folder()
        git(outer, "init", "--quiet")
        git(outer, "submodule", "add", "--quiet", f"file://{self.folder}", "lib")
        git(outer, "commit", "--quiet", "--message", "Add it")
        self.commit({"p.c": looping(2000)})
        git(outer / "lib", "pull", "--quiet")
        git(outer, "mv", "lib", "lib2")
        git(outer, "commit", "--quiet", "--all", "--message", "Move it")
        how = {"build": "cc -O1 lib*/p.c -o p", "revision": "HEAD~1"}
        self.assert_added_rounds(self.compare(1, "./p", **how, cwd=outer), 1000000)
        clone = new_folder()
        git(clone, "clone", "--quiet", "--recurse-submodules", "--shallow-submodules", outer, ".")
        result = self.reckon("check", "HEAD~1", "--", "true", cwd=clone)
        self.assert_fails(result, 2, f"git fetch origin {first}")

    def test_lfs(self):
        git(self.folder, "lfs", "install", "--local")
        git(self.folder, "lfs", "track", "*.h")
        self.commit({"p.c": '#include "n.h"\n' + looping("N"), "n.h": "#define N 1000\n"})
        self.put({"n.h": "#define N 2000\n"})
        self.assert_added_rounds(self.compare(1, "./p"), 1000000)

    @needs_address_limit
    def test_a_large_untracked_file_is_neither_read_nor_copied(self):
        self.commit({"p.c": looping(1)})
        os.truncate(self.write("disk.img", ""), 8 << 30)
        words = ["check", "HEAD", "--measure", "size", "--build", f"! ls disk.img && {self.build}"]
        must(*within_memory(800000), RECKON, *words, "--", "./p", cwd=self.folder)

    def test_a_project_beside_the_repository(self):
        beside = new_folder()
        (beside / "n.h").write_text("#define N 1000\n")
        self.commit({"p.c": f'#include "../{beside.name}/n.h"\n' + looping("N")})
        self.put({"p.c": f'#include "../{beside.name}/n.h"\n' + looping("2 * N")})
        self.assert_added_rounds(self.compare(1, "./p"), 1000000)

    def test_variables_that_name_ignored_folders(self):
        self.commit({"p.c": looping(1000), ".gitignore": "out\ntools\n"})
        self.put({"p.c": looping(2000), "out/p": "mine", "tools/cc": '#!/bin/sh\nexec cc "$@"\n'})
        (self.folder / "tools/cc").chmod(0o755)
        self.environment |= {"OUT": str(self.folder / "out"), "TOOLS": str(self.folder / "tools")}
        report = self.compare(1, "out/p", build="mkdir -p $OUT && $TOOLS/cc -O1 p.c -o $OUT/p")
        self.assert_added_rounds(report, 1000000)
        self.assertEqual((self.folder / "out/p").read_text(), "mine")


class FirstTries(LoopCase):
    def setUp(self):
        super().setUp()
        self.commit({"p.c": '#include "config.h"\n' + looping(1000), ".gitignore": "config.h\n"})
        self.put({"config.h": ""})
        self.harness = ["--harness", "config.h"]

    def test_an_ignored_header_and_no_debug_information(self):
        self.assert_refused(self.compare(2, "./p"), "lacks config.h", "git ignores", "--harness")
        report = self.compare(0, "./p", build="cc p.c -o p", options=self.harness)
        self.assertRegex(report["notes"], "p has no debug information.* -g")

    def test_folders_that_are_mounted_noexec(self):
        private = ["unshare", "--user", "--map-root-user", "--mount"]
        if run(*private, "true").returncode:
            self.skipTest("this machine refuses user namespaces")
        cache = new_folder()
        mounts = "".join(f"mount -t tmpfs -o noexec none {f} && " for f in (cache, self.temporary))
        words = ["check", "HEAD", "--measure", "time", "--runs", "2", *self.harness]
        words += ["--build", self.build, "--", "./p"]
        how = {"cwd": self.folder, "env": self.environment | {"XDG_CACHE_HOME": str(cache)}}
        must(*private, "sh", "-c", mounts + 'exec "$@"', "sh", RECKON, *words, **how)

    @unittest.skipIf(os.geteuid(), "only root can give a folder away")
    def test_dubious_ownership(self):
        shutil.chown(self.folder, NOBODY)
        result = self.reckon("check", "HEAD", "--", "true")
        self.assert_fails(result, 2, f"--add safe.directory {self.folder}")
        self.assertNotIn("works in a git repository", result.stderr)

    def test_without_ptrace(self):
        words = [program("refuse.c"), "ptrace", 1, RECKON, "check", "HEAD", "--measure", EXACT]
        words += [*self.harness, "--build", self.build]
        self.assert_fails(run(*words, "--", "./p", cwd=self.folder), 2, "ptrace", "--no-trace")
        must(*words, "--no-trace", "--", "./p", cwd=self.folder)
