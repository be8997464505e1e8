"""Runs end-to-end tests: RECKON=$PWD/build/reckon python3 tests/e2e/run.py test_wall[.Class]

With RECKON_STRICT_SKIPS set, a skip that is not listed here is a failure. RECKON_CASES can hold
words, of which a test's name must have one.
"""

import os
import re
import sys
import unittest
from pathlib import Path

# What no installation can mend.
ALLOWED_SKIPS = (
    "this (machine|kernel|processor) |there are no user namespaces|Valgrind would show another",
    "Yama forbids|a seccomp filter may refuse|LeakSanitizer does not work|perf cannot record",
    "only root |it takes root",
    "the sanitizers reserve|it would test the same code again",
    "there is no .*/shared/",
)

if __name__ == "__main__":
    # A module is named without its sub-folder, both here and in imports.
    sys.path[1:1] = [
        str(path) for path in Path(__file__).resolve().parent.iterdir() if path.is_dir()
    ]
    patterns = [f"-k{word}" for word in os.environ.get("RECKON_CASES", "").split()]
    result = unittest.main(None, argv=sys.argv + patterns, verbosity=2, exit=False).result
    unexpected = [
        f"{test} was skipped, because {reason}"
        for test, reason in result.skipped
        if os.environ.get("RECKON_STRICT_SKIPS") and not re.match("|".join(ALLOWED_SKIPS), reason)
    ]
    sys.exit("\n".join(unexpected) or not (result.wasSuccessful() and result.testsRun))
