"""Runs test modules. With RECKON_STRICT_SKIPS set, a skip that is not listed here is a failure."""

import os
import re
import sys
import unittest

# What no installation can mend.
ALLOWED_SKIPS = (
    "this (machine|kernel|processor) |there are no user namespaces|Valgrind would show another",
    "Yama forbids|a seccomp filter may refuse|LeakSanitizer does not work|perf cannot record",
    "only root |it takes root",
    "the sanitizers reserve|it would test the same code again",
    "there is no .*/shared/",
)

if __name__ == "__main__":
    result = unittest.main(module=None, verbosity=2, exit=False).result
    unexpected = [
        f"{test} was skipped, because {reason}"
        for test, reason in result.skipped
        if os.environ.get("RECKON_STRICT_SKIPS") and not re.match("|".join(ALLOWED_SKIPS), reason)
    ]
    sys.exit("\n".join(unexpected) or not (result.wasSuccessful() and result.testsRun))
