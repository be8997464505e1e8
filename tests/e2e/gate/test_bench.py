"""reckon.ini, `reckon bench` and results folders."""

import json
import os
import shutil

from harness import RECKON, must, new_folder, on_a_terminal
from imported_files import as_people_save
from repositories import BUILD, EXACT, GATED, WORSE, RepositoryCase, rows_with

ONCE = f"measures = {EXACT}\nruns = 1\n"


class Suite(RepositoryCase):
    def bench(self, text, *words, status=0):
        (self.folder / "reckon.ini").write_bytes(text.encode())
        result = self.reckon("bench", "-o", "results", *words)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def result_of(self, name):
        return json.loads((self.folder / "results" / name / "result.json").read_text())

    def test_each_key_reaches_the_run_however_the_file_is_typed(self):
        self.put({"sub dir/input file": "from input\n"})
        log = self.folder / "log"
        suite = (
            "# A remark\nbuild = echo built >log\nmeasures = time\nruns = 1\n"
            "[one]\nfolder = sub dir\ninput = input file\nexit_status = 3\nthreshold.Ir = 2.5%\n"
            "environment = A=1 B='two words' C=${A}$$\n"
            f'command = echo $(cat) "$B" $C "${{PWD##*/}}" >>{log}; exit 3\n'
        )
        variants = as_people_save(suite) | {
            "capitals": suite.replace("exit_status", "Exit-Status").replace("time", "TIME"),
            "colons": suite.replace(" = ", ": "),
            "remarks": suite.replace("runs = 1", "runs = 1  ; enough").replace(
                "[one]", "[ one ] # x"
            ),
            "continued": suite.replace("; exit", "; \\\n    exit"),
        }
        for name, text in variants.items():
            with self.subTest(name):
                self.bench(text)
                self.assertEqual(
                    log.read_text(), "built\n" + "from input two words 1$ sub dir\n" * 2
                )
                self.assertEqual(self.result_of("one")["thresholds"], {"Ir": 2.5})

    def test_mistakes_name_their_line(self):
        for text, line, cause in (
            ("[a]\n\ncomand = true\n", 3, "no key 'comand'; choose from: command"),
            ("[a]\ncommand = true\nmeasures = cont\n", 3, "no measure 'cont'"),
            ("threshold.instr = 1%\n", 1, "no threshold for 'instr'"),
            ("threshold.count = 0.05\n", 1, "percentage"),
            ("time_limit = soon\n", 1, "such as 30"),
            ("[a]\ncommand = a\ncommand = b\n", 3, "already on line 2"),
            ("[a]\ncommand = a\n[a]\n", 3, "earlier benchmark"),
            ("[a]\n[b]\ncommand = a\n", 1, "no command"),
            ("[a]\nbuild = make\n", 2, "above the first"),
            ("[../a]\n", 1, "cannot name"),
            ("[a/*]\nthreshold.count = 2%\nruns = 1\n", 1, "cannot name"),
            ("[a*]\nthreshold.count = 2%\nruns = 1\n[b]\n", 1, "no command"),
            ("[a/*]\nthreshold.count = much\n", 2, "percentage"),
            ("My suite\n", 1, "neither"),
        ):
            with self.subTest(text):
                self.assert_fails(self.bench(text, status=2), 2, f"reckon.ini: line {line}:", cause)

    def test_later_sections_override_the_thresholds_of_earlier_ones(self):
        names = ["sort 1", "sort 2", "sort 3", "find"]
        suite = ONCE + (
            "threshold.count = 1%\n"
            "[sort 1]\ncommand = true\nthreshold.count = 2%\nthreshold.time = 7%\n"
            "[sort *]\nthreshold.count = 3%\n"
            "[sort 2]\ncommand = true\n"
            "[sort 3]\nthreshold.count = 4%\ncommand = true\n"
            "[find]\ncommand = true\n"
            "[find]\nthreshold.heap = off\n"
            "[BM_Gone<int>/*]\nthreshold.count = 5%\n"
        )
        notes = [line for line in self.bench(suite).stderr.splitlines() if "matches no" in line]
        self.assertEqual(
            [self.result_of(name)["thresholds"] for name in names],
            [{"Ir": 3, "wall_ns": 7}, {"Ir": 3}, {"Ir": 4}, {"Ir": 1, "peak_bytes": -1}],
        )
        self.assertEqual([note.split("'")[1] for note in notes], ["BM_Gone<int>/*"])

    def test_a_section_with_only_thresholds_runs_a_common_command(self):
        self.bench(ONCE + "command = true\n[a]\nthreshold.count = 2%\n[?]\nthreshold.time = 9%\n")
        self.assertEqual(os.listdir(self.folder / "results"), ["a"])
        self.assertEqual(self.result_of("a")["thresholds"], {"Ir": 2, "wall_ns": 9})

    def test_one_failure_does_not_stop_the_rest_nor_become_a_baseline(self):
        suite = ONCE + "[bad]\ncommand = sh -c 'echo oh no; exit 4'\n[good]\ncommand = true\n"
        self.assert_fails(self.bench(suite, status=2), 2, "status 4", "oh no")
        self.assertEqual(self.result_of("bad")["measures"][EXACT]["runs"], ["failed"])
        self.assertEqual(self.result_of("good")["measures"][EXACT]["runs"], ["ok"])
        (self.folder / "results").rename(self.folder / "baseline")
        self.bench(suite.replace("exit 4", "exit 0"))
        (row,) = rows_with(self.verdict(2, "gate", "baseline", "results"), "failed")
        self.assertEqual((row["benchmark"], row["output"]), ("bad", "oh no"))

    def test_a_pipeline_fails_with_any_part_unless_it_is_a_condition(self):
        statuses = {
            "yes | head -1": "measured",
            "false | cat": "failed",
            "for word in a b; do false | cat; done": "failed",
            "while read -r line; do echo $line | wc; done <reckon.ini": "measured",
            "if echo a | grep b; then false; fi": "measured",
            "! echo a | grep b": "measured",
            "! echo a | grep a": "failed",
        }
        sections = "".join(f"[{n}]\ncommand = {command}\n" for n, command in enumerate(statuses))
        self.bench("measures = time\nruns = 1\n" + sections, status=2)
        found = {command: self.result_of(str(n))["status"] for n, command in enumerate(statuses)}
        self.assertEqual(found, statuses)

    def test_only_results_are_replaced(self):
        self.put({"results/mine/result.json": "{}", "results/notes": "kept"})
        self.bench(ONCE + "[a]\ncommand = true\n[b]\ncommand = true\n")
        self.bench(ONCE + "[a]\ncommand = true\n", "--shard", "1/2")
        self.bench(ONCE + "[a]\ncommand = false\n", status=2)
        self.assertEqual(self.result_of("a/last-good")["status"], "measured")
        self.assertEqual(sorted(os.listdir(self.folder / "results")), ["a", "mine", "notes"])
        self.assert_fails(self.bench("[mine]\ncommand = true\n", status=2), 2, "not a result")
        for _ in range(2):
            self.reckon("bench")
        self.assertEqual(len(list(self.folder.glob("reckon-results*/mine"))), 2)

    def test_a_single_command_or_another_suite_removes_no_result_of_a_suite(self):
        self.bench(ONCE + "[true]\ncommand = true\n")
        self.put({"results/true/cpu.1.reckon": "mine", "other.ini": ONCE + "[b]\ncommand = true\n"})
        self.assertEqual(self.reckon("bench", "-o", "results", "--", "echo").returncode, 0)
        self.assert_fails(self.reckon("bench", "-o", "results", "--", "true"), 2, "of a suite")
        self.reckon("bench", "-o", "results", "--config", "other.ini")
        self.bench(ONCE + "[true]\ncommand = true\n")
        self.assertEqual(sorted(os.listdir(self.folder / "results")), ["b", "echo", "true"])
        self.assertEqual((self.folder / "results/true/cpu.1.reckon").read_text(), "mine")

    def test_a_result_is_no_larger_in_a_larger_suite(self):
        sizes = []
        for count in 10, 100:
            sections = "".join(f"[b{number}]\nprogram = /bin/true\n" for number in range(count))
            self.bench("measures = size\n" + sections)
            sizes.append((self.folder / "results/b0/result.json").stat().st_size)
        self.assertEqual(sizes[0], sizes[1])

    def test_a_measure_that_is_gone_is_missing(self):
        self.bench(f"runs = 1\nmeasures = {EXACT} size\n[a]\nprogram = /bin/true\ncommand = true\n")
        (self.folder / "results").rename(self.folder / "baseline")
        self.bench(ONCE + "[a]\ncommand = true\n")
        (row,) = rows_with(self.verdict(2, "gate", "baseline", "results"), "missing")
        self.assertIn("measure size", row["cause"])

    def test_a_damaged_result_fails_alone(self):
        self.bench(ONCE + "".join(f"[{name}]\ncommand = true\n" for name in "abc"))
        shutil.copytree(self.folder / "results", self.folder / "baseline")
        self.put({f"results/a/{EXACT}.1.reckon": "", "results/b/result.json": "{\n"})
        causes = [
            row["cause"]
            for row in rows_with(self.verdict(2, "gate", "baseline", "results"), "failed")
        ]
        self.assertRegex(
            "\n".join(causes), rf"^.*a/{EXACT}.1.reckon: .*\n.*b/result.json: line 2.*$"
        )

    def test_progress_is_drawn_only_on_a_terminal(self):
        self.assertNotIn("\r", self.bench(ONCE + "[a]\ncommand = true\n").stderr)
        how = {"cwd": self.folder, "env": {**self.environment, "TERM": "xterm"}}
        shown = on_a_terminal(RECKON, "bench", stream="stderr", **how)
        self.assertIn(f"0/1 a: {EXACT}, run 1".encode(), shown)


class Shards(RepositoryCase):
    def test_shards_under_gnu_parallel_give_the_unsharded_verdict(self):
        commands = {"a": "./gated", "b": "true", "c": "./gated family", "d": "false", "e": "true"}
        sections = "".join(f"[{name}]\ncommand = {command}\n" for name, command in commands.items())
        keys = f"build = {BUILD}\nruns = 2\nmeasures = {EXACT} heap\n"
        self.put(GATED | {"reckon.ini": keys + sections})
        self.reckon("bench", "-o", "baseline")
        self.edit(WORSE)
        self.reckon("bench", "-o", "whole")
        shard = f"{RECKON} bench --build true -o shard{{}} --shard {{}}/3 || true"
        must(
            "parallel",
            "--will-cite",
            shard,
            ":::",
            1,
            2,
            3,
            cwd=self.folder,
            env={**os.environ, "HOME": str(new_folder())},
        )

        def verdicts(folder):
            rows = self.verdict(1, "gate", "baseline", folder)["rows"]
            return [
                (row["benchmark"], row["symbol"], row["metric"], row["verdict"]) for row in rows
            ]

        (self.folder / "copied").mkdir()
        must("cp", "-r", "shard1/.", "shard3/.", "copied", cwd=self.folder)
        missing = [row[0] for row in verdicts("copied") if row[3] == "missing"]
        self.assertEqual(missing, ["b", "e"])
        must("cp", "-r", "shard2/.", "copied", cwd=self.folder)
        self.assertEqual(verdicts("copied"), verdicts("whole"))
