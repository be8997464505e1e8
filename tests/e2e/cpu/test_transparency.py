"""A measured program behaves as it does alone."""

import os
import shutil
import signal
import time
import unittest
from pathlib import Path

from harness import (
    IS_SANITIZED,
    RECKON,
    SLOWDOWN,
    UNPRIVILEGED,
    Case,
    Profile,
    available,
    both_engines,
    limited,
    must,
    not_sanitized,
    program,
    run,
    status_of,
)


def state_of(pid):
    return status_of(pid)["State"][0]


def hottest_function(path):
    """On a busy machine, the row of lost samples can come before it."""
    return next(row["function"] for row in Profile(path).functions if row["function"][0] != "[")


class Transparency(Case):
    @both_engines
    def test_waits_and_a_large_fork(self, engine):
        profile = self.record(engine, program("sleepers.c"), status=5)
        self.assertEqual(profile.result.stdout, "child exited with 7\n")

    @both_engines
    def test_waits_are_protected_while_a_sibling_is_sampled(self, engine):
        loop = program("epoll_loop.c")
        result = run(RECKON, "cpu", *engine, "-o", self.output, loop, "threaded")
        # Unprotected, dozens fail. On a loaded machine ptrace can lose one race in thousands.
        self.assertLessEqual(result.returncode, 2 if engine[1] == "ptrace" else 0)
        self.assertEqual(hottest_function(self.output), "main")

    def test_only_its_own_signals_cut_its_calls_short(self):
        for words in ([], ["alternate"]):
            with self.subTest(words):
                options = ["--engine", "ptrace", "-F", 10000]
                profile = self.record(options, program("signalled.c"), *words)
                self.assertGreater(profile.totals["samples"], 0)

    def test_ignored_signals_do_not_put_a_timeout_off(self):
        # Were the timeout restarted at each signal, this would never end.
        for mode in ("timeout", "socket"):
            if mode == "socket" and "Seccomp:\t0" not in Path("/proc/self/status").read_text():
                self.skipTest("a seccomp filter may refuse pidfd_getfd")
            profile = self.record(["--engine", "ptrace"], program("epoll_loop.c"), mode, timeout=30)
            self.assertGreaterEqual(float(profile.result.stdout), 395)

    @unittest.skipUnless(UNPRIVILEGED, "only root can make one for another user")
    def test_a_set_user_id_program_keeps_its_privileges(self):
        copy = Path(shutil.copy("/usr/bin/id", self.folder))
        copy.chmod(0o4755)
        command = ["sh", "-c", f"{program('slow_exec.c')} ./id -u;" * 10]
        how = {"cwd": self.folder, **UNPRIVILEGED}
        profile = self.record(["--engine", "ptrace"], *command, **how)
        self.assertEqual(profile.result.stdout, must(*command, **how))

    def test_leak_sanitizer_can_trace_its_program(self):
        checked = program("idle_sibling.c", "-fsanitize=address")
        profile = self.record(["--engine", "ptrace", "-q", "-F", 100], checked)
        self.assertEqual(profile.result.stderr, "")

    def test_a_real_time_signal_to_the_group_does_not_end_the_recorder(self):
        script = 'trap "" RTMIN; kill -RTMIN 0; sleep 0.1; exit 4'
        profile = self.record([], "bash", "-c", script, status=4, start_new_session=True)
        self.assertEqual(profile.facts["exit_status"], "4")

    @both_engines
    def test_large_transfers_stay_whole(self, engine):
        for kind in ("zeros", "random", "pipe", "socket", "files"):
            with self.subTest(kind):
                built = program("transfers.c", f"-DROUNDS={40 // SLOWDOWN}")
                profile = self.record(engine, built, kind)
                self.assertGreater(profile.totals["samples"], 0)

    @both_engines
    def test_unwinding_and_loading_threads_at_the_highest_rate(self, engine):
        stress = program("stress.cpp", compiler="g++")
        for _ in range((25 if IS_SANITIZED else 50) // SLOWDOWN):
            output = must(RECKON, "cpu", *engine, "-F", 10000, "-o", self.output, stress)
            self.assertEqual(output, "finished\n")

    @both_engines
    def test_inherits_what_it_would_alone(self, engine):
        report = "ls /proc/self/fd -A . ; ulimit -n; grep ^Sig[BI] /proc/self/status; env; cat"
        launcher = ["sh", "-c", 'trap "" HUP; ulimit -Sn 333; exec "$@"', "sh"]
        how = {"input": "typed\n", "cwd": self.folder}
        self.output.unlink(missing_ok=True)
        alone = run(*launcher, "sh", "-c", report, **how)
        measured = self.record([*engine, "-q"], "sh", "-c", report, launcher=launcher, **how).result
        self.assertEqual((measured.stdout, measured.stderr), (alone.stdout, ""))

    @not_sanitized
    def test_a_small_stack_limit_is_only_the_programs(self):
        command = ["sh", "-c", "ulimit -s; ulimit -Hs"]
        for recorder in available("cpu", "count --stacks", "heap", "heap --resident"):
            with self.subTest(recorder):
                words = [
                    *limited("-s 32"),
                    RECKON,
                    *recorder.split(),
                    "-o",
                    self.output,
                    "--",
                    *command,
                ]
                self.assertEqual(must(*words), "32\n32\n")
                must(*limited("-s 32"), RECKON, "html", self.output, "-o", self.folder / "page")

    @both_engines
    def test_job_control(self, engine):
        endings = program("endings.c")
        command = ["sh", "-c", f"echo $$; exec {endings} never"]
        recorder = self.start(RECKON, "cpu", *engine, "-o", self.output, *command)
        pid = int(recorder.stdout.readline())
        recorder.stdout.readline()
        for _ in range(20):
            for number, state in ((signal.SIGSTOP, "T"), (signal.SIGCONT, "R")):
                os.kill(pid, number)
                deadline = time.monotonic() + 30 * SLOWDOWN
                while state_of(pid) != state:
                    self.assertLess(time.monotonic(), deadline)
                time.sleep(0.003)
                self.assertEqual(state_of(pid) == "T", state == "T")
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(), 137)
        self.assertEqual(hottest_function(self.output), "work")
