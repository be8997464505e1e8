"""Full disks, closed pipes, kills, crowds, low limits, and programs that scribble."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from counting import spun
from harness import (
    RECKON,
    SLOWDOWN,
    Case,
    Profile,
    available,
    has_perf,
    limited,
    must,
    needs_address_limit,
    needs_translator,
    new_folder,
    not_sanitized,
    program,
    run,
)

CROWD = 1000
# Not `--engine perf`, which has too few descriptors here if there are many processors.
SAMPLERS = ["cpu --engine ptrace", *["cpu"] * has_perf()]
SHARING = available("heap", "heap --translate", "count", "count --stacks", "count --cache")
RECORDERS = [*SAMPLERS, "heap --pages", *SHARING]
WRITERS = ["convert --to callgrind", "merge", "html"]


def living_in(session):
    states = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            state, _, _, its_session, *_ = (path / "stat").read_bytes().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        if int(its_session) == session and state != b"Z":
            states[path.name] = state
    return states


class HardCase(Case):
    def words(self, recorder, *command):
        return [RECKON, *recorder.split(), "-o", self.output, "--", *command]

    def attempt(self, recorder, *command, launcher=(), **how):
        self.output.unlink(missing_ok=True)
        return run(*launcher, *self.words(recorder, *command), **how)

    def measure(self, recorder, *command, **how):
        result = self.attempt(recorder, *command, **how)
        self.assertEqual(result.returncode, 0, result.stderr)
        return Profile(self.output, result)

    def assert_members(self, recorder, profile, count):
        """The figures of crowd.c."""
        if recorder in SAMPLERS:
            self.assertGreater(profile.totals["cpu_ns"] / 1e6, 0.8 * float(profile.result.stdout))
        elif recorder.startswith("count"):
            self.assertEqual(profile.costs("Ir")["spin"], count * spun(100_000))
        elif "--pages" in recorder:
            self.assertGreaterEqual(profile.costs("allocated_bytes")["member"], count * 8192)
        else:
            self.assertEqual(profile.costs("allocated_bytes")["member"], count * 500)
        self.assertNotIn("incomplete", profile.facts, profile.notes)

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())


class Writing(HardCase):
    @classmethod
    def setUpClass(cls):
        cls.source = new_folder() / "source.reckon"
        must(RECKON, "heap", "-o", cls.source, program("containers.cpp", compiler="g++"))

    def test_a_size_limit_leaves_the_old_file_and_no_other(self):
        self.output = self.folder / "out"
        old = "old\n<title>reckon</title>\n"  # Enough for a page to replace it.
        self.output.write_text(old)
        for writer in WRITERS:
            with self.subTest(writer):
                words = [*writer.split(), self.source, "-o", self.output]
                self.assert_fails(run(*limited("-f 1"), RECKON, *words), 2, "File too large")
                self.assertEqual((self.names(), self.output.read_text()), (["out"], old))

    def test_a_full_device(self):
        for writer in WRITERS:
            result = run(RECKON, *writer.split(), self.source, "-o", "/dev/full")
            self.assert_fails(result, 2, "No space left")

    def test_a_disk_that_the_program_fills(self):
        mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=64k none "$0" && "$@"']
        if not shutil.which("unshare") or run(*mount, self.folder, "true").returncode:
            self.skipTest("there are no user namespaces")
        listing = ["sh", "-c", '"$@"; status=$?; ls -A "$TMPDIR"; exit $status', "sh"]
        result = self.attempt(
            "cpu",
            *("sh", "-c", 'cat /dev/zero >"$TMPDIR/filler"; exit 3'),
            launcher=[*mount, self.folder, *listing],
            env={**os.environ, "TMPDIR": str(self.folder)},
        )
        self.assert_fails(result, 125, "No space left", "is saved as")
        rescued = Path(result.stderr.rpartition("is saved as ")[2].strip())
        self.addCleanup(rescued.parent.rmdir)
        self.addCleanup(rescued.unlink)
        self.assertEqual((Profile(rescued).facts["exit_status"], result.stdout), ("3", "filler\n"))

    @not_sanitized
    def test_closed_pipes_cost_neither_the_profile_nor_the_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for recorder in *RECORDERS, "live":
            with self.subTest(recorder):
                self.output.unlink(missing_ok=True)
                words = self.words(recorder, "sh", "-c", "echo unheard")
                status = subprocess.call(words, stdout=writer, stderr=writer, timeout=60 * SLOWDOWN)
                # The rankings of `live` are its own output.
                self.assertEqual(status, 125 if recorder == "live" else 128 + signal.SIGPIPE)
                self.assertTrue(Profile(self.output).totals)

    @needs_translator
    def test_no_room_for_the_counters_is_reckons_failure(self):
        # In blocks of 512 bytes: enough to start, but not for many processes.
        loop = "for i in 1 2 3 4 5 6 7 8 9; do /bin/true; done"
        result = self.attempt("count", "sh", "-c", loop, launcher=limited("-f 4000000"))
        self.assert_fails(result, 125, "ulimit -f")
        self.assertEqual(Profile(self.output).facts["incomplete"], "out of room")


@not_sanitized
class Kills(HardCase):
    def signal_midway(self, recorder, number):
        script = (
            f'echo ready; read go; for i in 1 2 3; do {program("scribbler.c")}; done; echo "$go"'
        )
        self.output.unlink(missing_ok=True)
        process = self.start(*self.words(recorder, "sh", "-c", script), stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.send_signal(number)
        process.wait(60 * SLOWDOWN)
        return process

    def assert_nothing_stays(self, process):
        self.wait_for(lambda: not living_in(process.pid), lambda: living_in(process.pid))

    def test_after_sigkill_the_program_finishes_by_itself(self):
        for recorder in RECORDERS:
            with self.subTest(recorder):
                process = self.signal_midway(recorder, signal.SIGKILL)
                self.assertEqual(process.communicate("done\n", timeout=60 * SLOWDOWN)[0], "done\n")
                self.assert_nothing_stays(process)
                self.assertEqual(self.names(), [])

    def test_sigterm_ends_the_program_and_keeps_the_profile(self):
        for recorder in RECORDERS:
            with self.subTest(recorder):
                process = self.signal_midway(recorder, signal.SIGTERM)
                self.assertEqual(process.returncode, 128 + signal.SIGTERM)
                self.assert_nothing_stays(process)
                self.assertEqual(Profile(self.output).facts["exit_signal"], "15")

    def test_sigkill_at_any_moment(self):
        for recorder in RECORDERS:
            for milliseconds in 2, 5, 12, 30:
                with self.subTest(recorder, milliseconds=milliseconds):
                    process = self.start(*self.words(recorder, program("scribbler.c")))
                    time.sleep(SLOWDOWN * milliseconds / 1000)
                    process.kill()
                    process.wait()
                    self.assert_nothing_stays(process)
                    # A file that has a name is whole.
                    for path in self.folder.iterdir():
                        if path.stat().st_size != 1:  # The trial of whether it can write.
                            Profile(path)
                        path.unlink()


@not_sanitized
class Crowds(HardCase):
    def check(self, scene, recorders):
        for recorder in recorders:
            with self.subTest(recorder):
                launcher = limited("-n 128")
                profile = self.measure(recorder, program("crowd.c"), scene, launcher=launcher)
                self.assert_members(recorder, profile, CROWD)

    def test_threads(self):
        self.check("threads", [name for name in RECORDERS if "--cache" not in name])

    def test_short_processes(self):
        self.check("processes", available(*SAMPLERS, "heap --pages", "heap --translate", "count"))


class Limits(HardCase):
    def sweep(self, option, lowest, *others):
        """A recorder refuses before the program runs, or else delivers."""
        for recorder in RECORDERS:
            command = [recorder, program("crowd.c"), "alone"]
            with self.subTest(recorder):
                result = self.attempt(*command, launcher=limited(f"{option} {lowest}"))
                self.assert_fails(result, 125, f"ulimit {option}")
                self.assertEqual((result.stdout, self.names()), ("", []))
                for value in others:
                    profile = self.measure(*command, launcher=limited(f"{option} {value}"))
                    self.assert_members(recorder, profile, 1)

    @not_sanitized
    def test_descriptors(self):
        self.sweep("-n", 16, 48)

    @needs_address_limit
    def test_address_space(self):
        self.sweep("-v", 40_000, 80_000)

    def test_more_programs_than_descriptors(self):
        copies = new_folder()
        for number in range(40):
            shutil.copy(program("scribbler.c"), copies / str(number))
        script = f"for program in {copies}/*; do $program; done"
        figures = {"count": ("Ir", spun(1000)), "heap": ("allocations", 1)}
        for recorder in available(*figures):
            metric, least = figures[recorder]
            with self.subTest(recorder):
                profile = self.measure(recorder, "sh", "-c", script, launcher=limited("-n 48"))
                self.assertIn("`ulimit -n` did not let reckon open", profile.notes)
                self.assertNotRegex(profile.notes, "deleted|outlived")
                rows = profile.rows("--by", "process", "--metric", metric, "-n", 0)
                self.assertEqual(
                    sum(row["process"].isdigit() and row["self"][metric] >= least for row in rows),
                    40,
                )


class Scribbles(HardCase):
    def scribble(self, recorder, *how):
        result = self.attempt(recorder, program("scribbler.c"), *how, launcher=limited("-c 0"))
        self.assertGreaterEqual(result.returncode, 0, result.stderr)
        self.assertNotRegex(result.stderr, "runtime error|Sanitizer")
        self.assertNotEqual(result.stdout, "")
        return Profile(self.output, result)

    def test_everything_is_overwritten(self):
        for recorder in SHARING:
            for pattern in "zeros", "ones", "noise":
                with self.subTest(recorder, pattern=pattern):
                    profile = self.scribble(recorder, pattern, "all")
                    self.assertEqual(profile.facts["incomplete"], "damaged")

    def test_each_of_the_heaps_tables(self):
        """Those of threads and of the timeline hold none of the totals."""
        for pattern in "zeros", "ones":
            for number in range(7):
                profile = self.scribble("heap", pattern, number)
                if profile.facts.get("incomplete") != "damaged":
                    self.assertEqual(profile.costs("allocated_bytes")["work"], 4 * 1000)

    def test_a_single_word_changes_no_size_without_a_note(self):
        for seed in range(15):
            with self.subTest(seed=seed):
                profile = self.scribble("heap", "word", seed)
                if "incomplete" not in profile.facts:
                    self.assertEqual(profile.costs("allocated_bytes")["work"], 4 * 1000)

    @needs_translator
    def test_a_single_word_stops_no_translator(self):
        for recorder in SHARING[1:]:
            for seed in range(4):
                with self.subTest(recorder, seed=seed):
                    self.scribble(recorder, "word", seed)

    @not_sanitized
    def test_nobody_waits_for_a_recorder_that_has_lost_the_thread(self):
        for recorder in available("heap --ignore-fn none", "heap --translate"):
            with self.subTest(recorder):
                profile = self.scribble(recorder, "busily", "all")
                self.assertEqual(profile.facts["incomplete"], "damaged")

    def test_a_damaged_profile_passes_no_gate(self):
        old = self.measure("heap", program("scribbler.c")).path.rename(self.folder / "old")
        self.measure("heap", program("scribbler.c"), "zeros", "all")
        result = run(RECKON, "gate", old, self.output)
        self.assertEqual(result.returncode, 2)
        self.assertIn("damaged", result.stdout)
