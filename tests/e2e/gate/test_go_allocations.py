"""The measure `heap` judges the allocations of a program in Go."""

from harness import needs_translator, not_sanitized
from repositories import RepositoryCase, blamed, total

SOURCE = """package main

var kept []byte

//go:noinline
func fill(count int) {
	for i := 0; i < count; i++ {
		kept = make([]byte, 64)
		// More goes here.
	}
}

func main() { fill(2000) }
"""


@not_sanitized
@needs_translator
class GoAllocations(RepositoryCase):
    def compare(self, status, *options, build="go build -o p p.go"):
        self.commit({"p.go": SOURCE})
        self.put({"p.go": SOURCE.replace("// More goes here.", "kept = make([]byte, 32)")})
        words = ["--measure", "heap", "--runs", "2", "--build", build, *options]
        return self.verdict(status, "check", "HEAD", *words, "--", "./p")

    def test_garbage_fails_with_its_line(self):
        report = self.compare(1)
        for metric, each in ("allocations", 1), ("allocated_bytes", 32):
            row = total(report, metric)
            self.assertEqual(row["verdict"], "regressed")
            # The runtime allocates for each thread that it happens to start.
            self.assertAlmostEqual(row["new"] - row["old"], 2000 * each, delta=400 * each)
        self.assertIn(("p.go", 9), blamed(report))
        self.assertNotIn("Ir", [row["metric"] for row in report["rows"]])

    def test_thresholds_hold(self):
        options = ["--threshold", "allocations=200%", "--threshold", "allocated_bytes=off"]
        report = self.compare(0, *options, "--threshold", "resident=off", "--threshold", "heap=off")
        self.assertEqual(total(report, "allocations")["verdict"], "same")
        self.assertNotIn("allocated_bytes", [row["metric"] for row in report["rows"]])
