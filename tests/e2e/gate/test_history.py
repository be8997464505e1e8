"""`reckon history` on commits whose cost is known: each round adds 2 to the exact figure."""

import csv
import json
import shutil
import signal
import subprocess

from harness import (
    HAS_TRANSLATOR,
    RECKON,
    new_folder,
)
from repositories import EXACT, WORK, RepositoryCase, git, work

PROGRAM = """#include <stdio.h>
int main(void) {{
    long rounds = {};
    OWN
    FILE *data = fopen("data", "r");
    for (long more = 0; data && fscanf(data, "%ld", &more) == 1;) {{
        MORE
    }}
}}
""".replace("OWN", work("rounds")).replace("MORE", work("more"))
# The tests' steps are made for the count's threshold.
KEYS = f"measures = {EXACT}\nthreshold.heap = 1%\nthreshold.resident = off\n"


class HistoryCase(RepositoryCase):
    def setUp(self):
        super().setUp()
        self.log = new_folder() / "builds"
        self.log.touch()
        self.store = self.folder / ".git/reckon/history"
        self.put({".gitignore": "p\nresults\n"})
        self.describe()

    def describe(self, build="cc -g -O1 p.c -o p", command="./p"):
        text = f"build = echo >> {self.log}; {build}\n{KEYS}[p]\ncommand = {command}\n"
        self.put({"reckon.ini": text})

    def spin(self, rounds, message="A change"):
        self.put({"p.c": PROGRAM.format(rounds)})
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message", message)
        return git(self.folder, "rev-parse", "HEAD")

    def history(self, *words):
        result = self.reckon("history", "--format", "json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.measured = result.stderr.count("measuring ")
        return json.loads(result.stdout)

    def builds(self):
        return len(self.log.read_text())

    def assert_changes(self, changes, *expected):
        """Each is its last commit and the rounds that were added."""
        found = [(own.get("commit") or own["to"], own["new"] - own["old"]) for own in changes]
        self.assertEqual([own[0] for own in found], [own[0] for own in expected], changes)
        for (_, added), (_, rounds) in zip(found, expected, strict=True):
            self.assertAlmostEqual(added, 2 * rounds, delta=100)


class Changes(HistoryCase):
    def test_steps_drifts_and_a_commit_that_does_not_build(self):
        start = self.spin(1000000)
        self.spin(1008000)
        drifted = self.spin(1016000)
        broken = self.spin("no number")
        slower = self.spin(2000000, "=Work harder\n\nReckon-Accept: p")
        faster = self.spin(1500000)
        report = self.history(f"{start}..HEAD")
        self.assert_changes(report["steps"], (slower, 984000), (faster, -500000))
        self.assert_changes(report["drifts"], (drifted, 16000))
        self.assertEqual(
            (report["drifts"][0]["from"], report["steps"][0]["from"]), (start, drifted)
        )
        self.assertEqual([step["accepted"] for step in report["steps"]], [True, False])
        self.assertEqual(report["steps"][0]["lines"][0]["line"], 4)
        self.assertEqual(
            [c["commit"] for c in report["commits"] if c["status"] == "failed"], [broken]
        )
        first = report["commits"][0]
        self.assertEqual(first["commit"], start)
        self.assertAlmostEqual(first["values"]["p"][WORK], 2000000, delta=400000)

        builds = self.builds()
        self.assertEqual(self.history(), report)
        self.assertEqual(self.builds(), builds)
        text = self.reckon("history").stdout
        self.assertRegex(
            text, rf"{slower[:7]} =Work harder\n  p: .* (more instructions|higher), from p.c:4"
        )
        rows = list(csv.DictReader(self.reckon("history", "--format", "csv").stdout.splitlines()))
        # Five commits have figures, and a count has two metrics.
        values = 10 if HAS_TRANSLATOR else 5
        self.assertEqual(
            [row["kind"] for row in rows], ["drift", "step", "step"] + ["value"] * values
        )
        self.assertEqual(rows[1]["subject"], "'=Work harder")
        self.assertEqual(self.history("--threshold", f"{EXACT}=99%")["steps"], [])
        self.history("--again", "failed")
        self.assertEqual(self.measured, 1)

    def test_a_quick_history_bisects(self):
        commits = [self.spin(1000000 if number < 21 else 1200000) for number in range(33)]
        self.assert_changes(self.history("--quick")["steps"], (commits[21], 200000))
        self.assertEqual(self.measured, 2 + 5)

    def test_only_first_parents_count(self):
        start = self.spin(1000000)
        git(self.folder, "checkout", "--quiet", "-b", "topic")
        self.spin(3000000)
        self.spin(2000000, "Work\n\nReckon-Accept: p")
        git(self.folder, "checkout", "--quiet", "main")
        git(self.folder, "merge", "--quiet", "--no-ff", "--no-edit", "topic")
        report = self.history(start)
        self.assertEqual(len(report["commits"]), 2)
        self.assert_changes(report["steps"], (git(self.folder, "rev-parse", "HEAD"), 1000000))
        self.assertTrue(report["steps"][0]["accepted"])

    def test_other_data_or_another_compiler_is_not_blamed_on_the_code(self):
        self.put({"data": "1"})
        self.spin(1000000)
        self.put({"data": "900000"})
        with_data = self.spin(1000000)
        self.put({"data": "600000"})
        with_both = self.spin(1300000)
        self.put({"other.s": '.ident "Another compiler"\n.section .note.GNU-stack,"",%progbits\n'})
        self.describe(build="cc -g -O1 p.c other.s -o p")
        with_compiler = self.spin(5000000)
        report = self.history()
        self.assert_changes(report["steps"], (with_both, 300000))
        self.assertEqual(
            [(own["commit"], own["text"]) for own in report["breaks"] if own["metric"] == WORK],
            [
                (with_data, "the benchmark's data has changed"),
                (with_both, "the benchmark's data has changed"),
                (with_compiler, "the compiler has changed"),
            ],
        )

    def test_old_commits_get_data_of_the_working_tree_but_not_its_programs(self):
        self.describe(build="true")
        self.spin(1000000)
        self.describe()
        self.spin(1000000)
        self.put({"data": "5000000"})
        subprocess.run(["cc", "p.c", "-o", "p"], cwd=self.folder, check=True)
        unbuilt, built = self.history()["commits"]
        self.assertEqual(unbuilt["status"], "failed")
        self.assertGreater(built["values"]["p"][WORK], 12000000)

    def test_figures_are_those_of_the_benchmark_as_it_is_now(self):
        self.spin(1000000)

        def count(*words):
            return self.history(*words)["commits"][0]["values"]["p"][WORK] // 2000000

        self.assertEqual(count(), 1)
        self.describe(command="echo 1000000 >data; ./p; rm data")
        self.assertEqual(count(), 2)
        shutil.copy(self.folder / "reckon.ini", self.folder / "other.ini")
        self.describe()
        self.assertEqual((count(), self.measured), (1, 0))
        self.assertEqual((count("--config", "other.ini"), self.measured), (2, 1))
        self.put({"p.c": PROGRAM.format(3000000)})
        self.assertEqual(count("--harness", "p.c"), 3)

    def test_a_drift_after_a_slow_fall(self):
        commits = [self.spin(1000000 + 8000 * abs(number)) for number in range(-2, 3)]
        drifts = self.history()["drifts"]
        self.assert_changes(drifts, (commits[-1], 16000))
        self.assertEqual(drifts[0]["from"], commits[2])

    def test_mistakes(self):
        start = self.spin("no number")
        self.spin("still none")
        self.assert_fails(self.reckon("history", "-q"), 2, "each has failed", "p.c")
        self.assert_fails(self.reckon("history", f"HEAD..{start}"), 2, "older commit first")
        self.assert_fails(self.reckon("history", "HEAD~9"), 2, "'HEAD~9' names no commit")


class Store(HistoryCase):
    def save(self, *words):
        result = self.reckon("bench", "--save", "--runs", "1", "-o", "results", *words)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_saved_commits_need_no_build_and_show_a_check_its_drift(self):
        commits = []
        for rounds in 1000000, 1008000, 1016000:
            commits.append(self.spin(rounds))
            self.save()
        builds = self.builds()
        self.assert_changes(self.history("--stored")["drifts"], (commits[-1], 16000))
        self.assertEqual(self.builds(), builds)
        self.put({"p.c": PROGRAM.format(1024000)})
        notes = self.verdict(0, "check", "HEAD")["notes"]
        self.assertRegex(notes, rf"drift: .* {EXACT} is 2\.[0-4]% above that of {commits[0][:12]}")
        self.assert_fails(self.reckon("bench", "--save", "-o", "results"), 2, "uncommitted edits")

    def test_a_jump_that_the_two_commits_do_not_show_side_by_side_is_a_break(self):
        outside = new_folder() / "rounds.h"
        commits = []
        for rounds in 1000000, 2000000:
            outside.write_text(f"#define ROUNDS {rounds}\n")
            self.describe(build=f"cc -g -O1 -include {outside} p.c -o p")
            commits.append(self.spin("ROUNDS"))
            self.save()
        self.assertFalse(self.history("--stored")["steps"][0]["checked"])
        report = self.history()
        self.assertEqual((report["steps"], report["breaks"][0]["commit"]), ([], commits[1]))

    def test_stores_can_be_copied_into_one_and_damage_is_mended(self):
        stores = [new_folder(), new_folder()]
        for store in stores:
            self.spin(1000000)
            self.save("--store", store)
            shutil.copytree(store, self.store, dirs_exist_ok=True)
        first, second = sorted((self.store / "commits").iterdir())
        first.write_bytes(first.read_bytes().replace(b"\n", b"\r\n"))
        whole = second.read_text()
        second.write_text(whole[:-3])
        report = self.history()
        self.assertEqual((self.measured, report["steps"]), (1, []))
        self.assertIn(f"{second} is left out", report["notes"][0])
        second.write_text(whole.replace("history 1", "history 2"))
        self.assert_fails(self.reckon("history"), 2, second, "version 2")

    def test_a_killed_run_loses_nothing_that_was_stored(self):
        for number in range(4):
            self.spin(1000000 + number)
        process = self.start(RECKON, "history", cwd=self.folder)
        while not process.stderr.readline().startswith("measuring 3/4"):
            self.assertIsNone(process.poll())
        process.send_signal(signal.SIGKILL)
        process.wait()
        report = self.history()
        self.assertLessEqual(self.measured, 2)
        self.assertEqual([commit["status"] for commit in report["commits"]], ["measured"] * 4)
