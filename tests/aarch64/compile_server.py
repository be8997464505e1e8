"""compile_server.py FOLDER ROOT: cross-compiles for the tests in an emulated machine, whose own
compilers are twenty times as slow.

A request is a sub-folder with a file `request`, and the answer is a file `status` there. The
compiler runs in its folder `out`. `compile_on_host()` in harness.py is the other side.
"""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path


def answer(job: Path, root: str) -> None:
    request = json.loads((job / "taken").read_text())
    compiler, *arguments = request["command"]
    if compiler.startswith("clang"):
        command = [compiler, "--target=aarch64-linux-gnu"]
    else:
        command = [f"aarch64-linux-gnu-{compiler}"]
    # Debug information names the files as the machine sees them.
    paths = {
        root: "",
        f"{root}/lib": "/usr/lib",
        "/usr/aarch64-linux-gnu/include": "/usr/include",
        "/usr/lib/gcc-cross": "/usr/lib/gcc",
        str(job / "out"): request["folder"],
    }
    command += [f"--sysroot={root}", *(f"-fdebug-prefix-map={a}={b}" for a, b in paths.items())]
    try:
        status = subprocess.run([*command, *arguments], cwd=job / "out", capture_output=True)
        (job / "answer").write_text(str(status.returncode))
    except OSError as error:
        (job / "answer").write_text(str(error))
    (job / "answer").rename(job / "status")


def serve(folder: Path, root: str) -> None:
    while folder.exists():
        for request in folder.glob("*/request"):
            request.rename(request.with_name("taken"))
            threading.Thread(target=answer, args=(request.parent, root)).start()
        time.sleep(0.02)


if __name__ == "__main__":
    serve(Path(sys.argv[1]).resolve(), sys.argv[2])
