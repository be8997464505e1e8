"""What the benchmarks share."""

import os
import subprocess
import tempfile


def execute(command: list[str]) -> tuple[float, int]:
    """Returns the CPU time of the command with its children, and the largest one's peak memory."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, stderr=errors.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def judged(text: str, is_met: bool) -> str:
    return text + (" " if is_met else "!")
