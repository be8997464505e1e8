"""No output replaces a program or the command's own input, and an earlier output makes way."""

import os
import shutil

from harness import RECKON, Case, available, must, needs_translator, run
from repositories import git

LOGGER = "valgrind --tool=cachegrind --cachegrind-out-file=/dev/null --log-file={}"
RECORDERS = available(
    "count -o {} --",
    "heap -o {} --",
    "cpu -o {} --",
    "cpu --every 10 -o {} --",
    "live -o {} --",
    "valgrind --tool=cachegrind --cachegrind-out-file={}",
    "valgrind --tool=massif --massif-out-file={}",
    LOGGER,
)
COUNTS = "desc: d\ncmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 5\nsummary: 5\n"


class OutputCase(Case):
    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def shell(self, line):
        """Runs reckon with these arguments, and with the test's folder on PATH."""
        environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        return run("sh", "-c", f'"$0" {line}', RECKON, cwd=self.folder, env=environment)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def assert_works(self, line):
        result = self.shell(line)
        self.assertEqual(result.returncode, 0, f"{line}\n{result.stderr}")

    def assert_refused(self, line, status, name, reason):
        with self.subTest(line):
            before = self.files()
            result = self.shell(line)
            self.assert_fails(result, status, f"would replace {name},", reason, "another name")
            self.assertEqual((result.stdout, self.files()), ("", before))


class Recorders(OutputCase):
    def assert_all_refuse(self, name, command, reason):
        for recorder in RECORDERS:
            self.assert_refused(f"{recorder.format(name)} {command}", 125, name, reason)

    def test_the_program_stays_however_it_is_started_or_named(self):
        shutil.copy(shutil.which("echo"), self.folder / "p")
        (self.folder / "soft.reckon").symlink_to("p")
        os.link(self.folder / "p", self.folder / "hard.reckon")
        for command in "./p", "p", "env ./p", "sh -c ./p":
            self.assert_all_refuse("p", command, "is a program")
        for name in "soft.reckon", "hard.reckon":
            self.assert_all_refuse(name, "./p", "is a program")

    def test_scripts_and_data_stay(self):
        self.write("script", "#!/bin/sh\necho ran\n").chmod(0o755)
        self.write("in.txt", "main;f 3\n")
        (self.folder / "link.reckon").symlink_to("in.txt")
        self.assert_all_refuse("script", "script", "is a script")
        self.assert_all_refuse("in.txt", "cat in.txt", "command names")
        for name in "in.txt", "link.reckon":
            self.assert_all_refuse(name, "sh -c 'cat *.txt'", "remove that file first")

    def test_a_profile_that_the_command_reads_stays(self):
        self.write("a b.out", COUNTS)
        (self.folder / "a.out").symlink_to("a b.out")
        for command in "cat 'a b.out'", "echo '--input=a b.out'", "sh -c 'cat <./a.out'":
            self.assert_all_refuse("a.out", command, "command names")
        self.assert_all_refuse("a.out", "cat < a.out", "standard input")

    def test_the_files_of_an_attached_process_stay(self):
        self.write("there/named.out", COUNTS)
        program = shutil.copy(shutil.which("tail"), self.folder / "p")
        with self.write("there/input.out", COUNTS).open() as source:
            process = self.start(
                program, "-f", "named.out", stdin=source, cwd=self.folder / "there"
            )
        process.stdout.readline()
        for recorder in "cpu", "live":
            for name, reason in [
                ("p", "is a program"),
                ("there/named.out", "command names"),
                ("there/input.out", "standard input"),
            ]:
                line = f"{recorder} -p {process.pid} --duration 0.1 -o {name}"
                self.assert_refused(line, 125, name, reason)

    def test_an_empty_file_and_an_earlier_output_make_way(self):
        for recorder in RECORDERS:
            if "--every" in recorder:
                continue
            line = recorder.format("out") + " true"
            path = self.write("out", "")
            self.assert_works(line)
            self.assert_works(line)
            cut = path.read_bytes()[:20]
            path.write_bytes(cut)
            self.assert_works(line)
            self.assertNotEqual(path.read_bytes(), cut)

    def test_a_damaged_profile_is_known_by_its_name(self):
        self.write("a.reckon", "\0" * 100)
        self.assert_works("heap -o a.reckon -- true")
        self.assert_works("top a.reckon")

    def test_a_device_is_written(self):
        self.assert_works("heap -o /dev/null -- cat /dev/null < /dev/null")

    @needs_translator
    def test_a_stream_is_written(self):
        self.write("job.log", "an earlier step\n")
        self.assert_works(LOGGER.format("/dev/stderr") + " true 2>> job.log")


class Writers(OutputCase):
    def setUp(self):
        super().setUp()
        self.write("a.out", COUNTS)

    def test_an_input_or_a_program_stays(self):
        shutil.copy(shutil.which("true"), self.folder / "p")
        (self.folder / "soft").symlink_to("a.out")
        os.link(self.folder / "a.out", self.folder / "hard")
        for writer in "convert --to pprof", "merge", "cg_merge", "html":
            for name in "./a.out", "soft", "hard":
                self.assert_refused(f"{writer} a.out -o {name}", 2, name, "made from")
            self.assert_refused(f"{writer} - -o a.out < a.out", 2, "a.out", "made from")
            self.assert_refused(f"{writer} a.out -o p", 2, "p", "is a program")

    def test_the_newest_profile_stays(self):
        self.assert_refused("convert --to pprof -o a.out", 2, "a.out", "made from")
        self.assert_refused("html -o a.out", 2, "a.out", "not a page")

    def test_an_earlier_output_makes_way(self):
        for writer in "convert --to folded -o", "merge -o", "cg_merge -o", "html -o":
            self.write("out", "")
            for _ in range(2):
                self.assert_works(f"{writer} out a.out")
        self.assert_works("gate a.out a.out --html out")

    def test_a_page_spares_sources_results_and_a_suites_files(self):
        self.write("a.c", "int f;\n")
        self.write("in.html", "<!doctype html>\n<title>data</title>\n")
        self.write("reckon.ini", "[b]\ncommand = cat\ninput = in.html\nmeasures = heap\n")
        git(self.folder, "init")
        git(self.folder, "add", ".")
        git(self.folder, "commit", "-m", "Start")
        must(RECKON, "bench", "-q", "-o", "results", cwd=self.folder)
        self.assert_refused("html a.out -o a.c", 2, "a.c", "not a page")
        for name in "reckon.ini", "in.html":
            self.assert_refused(f"check HEAD --html {name}", 2, name, "not a page")
        result = next(self.folder.glob("results/b/*.json"))
        self.assert_refused(f"gate results results --html {result}", 2, result, "not a page")
