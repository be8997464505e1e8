"""What the tests of the text formats share."""

from decimal import Decimal

from harness import IS_SANITIZED, RECKON, Case, Profile, run
from massif_files import corpus

# The sanitizers reserve terabytes of addresses.
MEMORY_CAP = "" if IS_SANITIZED else "ulimit -v 1000000; "


class TextCase(Case):
    def write(self, text, name="input"):
        path = self.folder / name
        path.write_bytes(text.encode(errors="surrogateescape"))
        return path

    def read(self, text):
        return Profile(self.write(text))

    def assert_refused(self, text, *phrases):
        path = self.write(text)
        result = run("sh", "-c", MEMORY_CAP + 'exec "$0" top "$1"', RECKON, path)
        self.assert_fails(result, 2, path, *phrases)

    def assert_same_as(self, clean, variants):
        expected = self.read(clean).view("tree")
        for name, text in variants.items():
            with self.subTest(name):
                self.assertEqual(self.read(text).view("tree"), expected)

    def assert_corpus(self, name):
        for path, expected in corpus(name):
            with self.subTest(path.name):
                profile = Profile(path)
                metric = expected["metric"]
                self.assertEqual((profile.metric, profile.facts["recorder"]), (metric, name))
                costs = [Decimal(str(row["self"][metric])) for row in profile.functions]
                self.assertEqual(Decimal(str(profile.totals[metric])), Decimal(expected["total"]))
                self.assertEqual(sum(costs), Decimal(expected["total"]))
                if expected["top_function"]:
                    self.assertEqual(profile.functions[0]["function"], expected["top_function"])
                    self.assertEqual(costs[0], Decimal(expected["top_self"]))


def as_people_save(text):
    return {
        "CRLF": text.replace("\n", "\r\n"),
        "byte-order mark": "\ufeff" + text,
        "no last newline": text.rstrip(),
        "blank rows": text.replace("\n", "\n\n"),
        "trailing spaces": text.replace("\n", "  \n"),
    }
