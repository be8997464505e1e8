"""Steady counts: what a counted run is shown, what stays real, and what the report says."""

import os
import sys

from harness import RECKON, Profile, go_program, must, needs_translator, source_path
from repositories import BUILD, GATED, RepositoryCase, total

LOG_HASH = "import os; print(hash('a'), file=open(os.environ['LOG'], 'a'))"
PYTHON = f'{sys.executable} -S -c "{LOG_HASH}"'
RANDOM_BYTES = """#include <stdio.h>
#include <sys/random.h>
int main(void)
{
    unsigned long id[2];
    getrandom(id, sizeof id, GRND_INSECURE);
    printf("%lx%lx", id[0], id[1]);
}
"""
# Each turn is a wait and a wake.
TURNS = """#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
static sem_t turn;
static void *take(void *nothing)
{
    for (int i = 0; i < 50; i++)
        sem_wait(&turn);
    return nothing;
}
int main(void)
{
    pthread_t thread;
    sem_init(&turn, 0, 0);
    pthread_create(&thread, NULL, take, NULL);
    for (int i = 0; i < 50; i++) {
        usleep(100);
        getppid();
        sem_post(&turn);
    }
    pthread_join(thread, NULL);
}
"""

for variable in "PYTHONHASHSEED", "GOMAXPROCS", "GODEBUG":
    os.environ.pop(variable, None)


@needs_translator
class Steady(RepositoryCase):
    def count(self, *command, options=("--steady",)):
        """Returns what the program printed."""
        return must(RECKON, "count", "-q", *options, "-o", self.folder / "p.reckon", "--", *command)

    def totals(self):
        return Profile(self.folder / "p.reckon").totals

    def compile(self, text):
        must("cc", "-pthread", self.write("p.c", text), "-o", self.folder / "p")
        return self.folder / "p"

    def hashes(self, keys, folder="results"):
        """Of each run: the traced one, then the counted ones, and last two timed ones."""
        log = self.write("log", "")
        head = f"runs = 2\nmeasures = count, time\nenvironment = LOG={log} {keys}\n"
        self.put({"reckon.ini": f"{head}[p]\ncommand = {PYTHON}\n"})
        result = self.reckon("bench", "-o", folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return log.read_text().split()

    def hash_with(self, seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        return must(sys.executable, "-c", "print(hash('a'))", env=environment).strip()

    def test_only_counted_runs_have_a_fixed_seed_and_the_report_says_so(self):
        hashes = self.hashes("")
        fixed = self.hash_with("0")
        self.assertEqual(hashes[1:3], [fixed, fixed])
        self.assertNotIn(fixed, [hashes[0], *hashes[-2:]])
        self.assertIn("PYTHONHASHSEED=0", self.reckon("gate", "results", "results").stdout)

        self.assertNotIn(fixed, self.hashes("\nsteady = off", "unsteady"))
        row = total(self.verdict(2, "gate", "unsteady", "results"), "Ir")
        self.assertIn("only the new run was counted with PYTHONHASHSEED=0", row["cause"])

    def test_a_variable_of_the_users_holds(self):
        self.assertEqual(set(self.hashes("PYTHONHASHSEED=7")), {self.hash_with("7")})

    def test_a_baseline_of_a_program_that_nothing_applies_to_stays_good(self):
        for folder, steady in ("old", "off"), ("new", "on"):
            keys = f"build = {BUILD}\nmeasures = count\nsteady = {steady}\n"
            self.commit({**GATED, "reckon.ini": f"{keys}[p]\ncommand = ./gated\n"})
            self.assertEqual(self.reckon("bench", "-o", folder).returncode, 0)
        self.assertEqual(total(self.verdict(0, "gate", "old", "new"), "Ir")["verdict"], "same")

    def test_rusts_hash_seed_is_fixed_and_its_other_random_bytes_are_not(self):
        program = self.folder / "steadied"
        must("rustc", "-O", source_path("steadied.rs"), "-o", program)
        first, second = (self.count(program).splitlines() for _ in range(2))
        self.assertEqual(
            [a == b for a, b in zip(first, second, strict=True)], [True, True, False, False]
        )
        self.assertNotEqual(first[0], first[1])
        self.assertNotEqual(self.count(program, options=()).splitlines()[0], first[0])
        must("strip", program)
        stripped = self.count(program).splitlines()
        self.assertEqual(stripped[:2], first[:2])
        self.assertNotEqual(self.count(program).splitlines()[2], stripped[2])

    def test_the_same_request_from_c_stays_random(self):
        program = self.compile(RANDOM_BYTES)
        self.assertNotEqual(self.count(program), self.count(program))

    def test_system_calls_that_wait_are_left_out_and_others_are_not(self):
        calls = []
        for turns in "50", "150":
            self.count(self.compile(TURNS.replace("50", turns)))
            calls.append(self.totals()["syscalls"])
        self.assertEqual(calls[1] - calls[0], 100)

    def test_gos_count_repeats_and_has_its_collector(self):
        program = go_program("garbage.go")
        counts = []
        for _ in range(3):
            self.count(program)
            counts.append(self.totals()["Ir"])
        self.assertLess(max(counts) / min(counts), 1.01)
        self.count("env", "GOGC=off", program)
        self.assertLess(self.totals()["Ir"], 0.95 * min(counts))

    def test_a_program_that_cannot_run_steady_is_counted_as_it_is(self):
        refusal = 'int main(void)\n{\n    if (getenv("RAYON_NUM_THREADS"))\n        return 3;\n'
        source = "#include <stdlib.h>\n" + TURNS.replace("int main(void)\n{\n", refusal)
        self.commit({"p.c": source})
        command = ["--build", "cc -pthread p.c -o p", "--", "./p"]
        report = self.verdict(0, "check", "HEAD", "--measure", "count", "--runs", "2", *command)
        self.assertIn("it failed or hung in a steady run", report["notes"])
