"""What the tests of other tools' formats share."""

import csv
import resource

from harness import IS_SANITIZED, RECKON, Case, Profile, must, run
from massif_files import CORPUS


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


class ImportCase(Case):
    def write(self, content, name="profile"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def convert(self, path, to):
        must(RECKON, "convert", path, "--to", to, "-o", self.folder / to)
        return self.folder / to

    def assert_refused(self, content, *causes):
        path = self.write(content)
        # The address sanitizer reserves terabytes.
        result = run(RECKON, "top", path, preexec_fn=None if IS_SANITIZED else cap_memory)
        self.assert_fails(result, 2, path, *causes)

    def corpus(self, format_name):
        if not CORPUS.is_dir():
            self.skipTest(f"there is no {CORPUS}")
        with (CORPUS / "EXPECTED.tsv").open() as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        return [(CORPUS / row["file"], row) for row in rows if row["format"] == format_name]

    def assert_as_expected(self, path, expected):
        profile = Profile(path)
        metric, total = expected["metric"], int(expected["total"])
        rows = profile.rows("-n", "0")
        self.assertEqual(profile.facts["recorder"], expected["format"])
        self.assertEqual((profile.metric, profile.totals[metric]), (metric, total))
        for name, amount in profile.totals.items():
            self.assertEqual(sum(row["self"][name] for row in rows), amount)
        if expected["top_function"]:
            self.assertEqual(
                (rows[0]["function"], rows[0]["self"][metric]),
                (expected["top_function"], int(expected["top_self"])),
            )
        return profile
