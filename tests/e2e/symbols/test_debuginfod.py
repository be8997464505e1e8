"""Debug files from a server, which here is always a mock on this machine."""

import contextlib
import http.server
import os
import signal
import threading
import unittest

from harness import RECKON, Case, Profile, available, compile_to, must, run

BUILD_ID = "abcdef0123456789"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        with contextlib.suppress(OSError):
            self.server.behaviour(self)

    def log_message(self, *_):
        pass

    def work(self):
        if BUILD_ID not in self.path:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.debug_file.read_bytes())

    def keep_silent(self):
        self.server.has_ended.wait()

    def trickle(self):
        self.send_response(200)
        self.end_headers()
        while not self.server.has_ended.wait(0.05):
            self.wfile.write(bytes(1000))


@unittest.skipUnless(
    "libdebuginfod" in must("/sbin/ldconfig", "-p"), "libdebuginfod is not installed"
)
class Debuginfod(Case):
    recorder = available("count", "cpu")[0]

    def setUp(self):
        super().setUp()
        # With libraries that have no debug file here, so that there is more than one to ask for.
        flags = [f"-Wl,--build-id=0x{BUILD_ID}", "-Wl,--no-as-needed", "-lstdc++"]
        self.program = compile_to(self.folder / "split", "split.c", *flags)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.debug_file = self.folder / "detached"
        self.server.requests = []
        self.server.has_ended = threading.Event()
        must("objcopy", "--only-keep-debug", self.program, self.server.debug_file)
        must("strip", self.program)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.addCleanup(self.server.has_ended.set)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.environment = {
            **os.environ,
            "DEBUGINFOD_URLS": self.url,
            "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache"),
            "no_proxy": "127.0.0.1",
        }

    def count(self, *options, command=None):
        return self.record(options, *command or (self.program, 1), env=self.environment)

    def test_a_server_that_works_and_then_fails(self):
        self.server.behaviour = Handler.work
        self.assertEqual(self.count("--offline").percent("sixty"), 0)
        self.assertEqual(self.server.requests, [])
        self.assertGreater(self.count().percent("sixty"), 0)

        self.server.behaviour = Handler.trickle
        another = ["sh", "-c", "while [ $((i += 1)) -lt 10000 ]; do :; done"]
        self.assertIn("too slow", self.count(command=another).notes)
        self.assertGreater(self.count().percent("sixty"), 0)

    def test_a_silent_server_is_asked_once(self):
        self.server.behaviour = Handler.keep_silent
        profile = self.count(*["--stacks"] * (self.recorder == "count"))
        self.assertRegex(profile.result.stderr, f"waiting for .*/split from {self.url}")
        self.assertIn("too slow", profile.notes)
        for self.recorder in available("count", "cpu", "heap"):
            self.assertNotIn("waiting", self.count().result.stderr)
        self.assertEqual(len(self.server.requests), 1)

    def test_a_signal_ends_the_wait_and_the_profile_is_saved(self):
        self.server.behaviour = Handler.keep_silent
        for recorder, number in (
            (self.recorder, signal.SIGINT),
            ("cpu", signal.SIGTERM),
            ("live", signal.SIGTERM),
        ):
            with self.subTest(recorder):
                self.server.requests.clear()
                words = [RECKON, recorder, "-o", self.output, "--", self.program, 1]
                process = self.start(*words, env=self.environment)
                self.wait_for(lambda: self.server.requests)
                process.send_signal(number)
                process.communicate()
                self.assertIn("a signal ended the wait", Profile(self.output).notes)
        self.server.behaviour = Handler.work
        self.assertGreater(self.count().percent("sixty"), 0)

    def test_bench_asks_no_server_but_its_benchmark_may(self):
        self.server.behaviour = Handler.work
        script = f'test "$DEBUGINFOD_URLS" = {self.url} && ./split 0'
        must("git", "init", "-q", self.folder)
        measures = ",".join(available("count", "heap"))
        words = ["bench", "-o", "results", "--measure", measures, "--", "sh", "-c", script]
        result = run(RECKON, *words, env=self.environment, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(self.server.requests, [])
