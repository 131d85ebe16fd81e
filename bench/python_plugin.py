"""What a plugin in Python adds to an episode."""

import subprocess
from collections.abc import Iterator

import wfcore
from effort import Effort
from places import PROGRAMS
from table import Row, ratio_row
from timing import alternate, scratch


def measure(effort: Effort) -> Iterator[Row]:
    with scratch() as folder:
        new = ["new", "environment", "notes", str(folder / "notes"), "--language", "python"]
        subprocess.run([str(PROGRAMS / "wfcore"), *new], check=True, capture_output=True)
        in_python = folder / "notes/matrix.toml"
        in_cpp = wfcore.matrix(tasks=["reply-to-latest"])
        wfcore.run(in_python, 1)  # caches the package's bytecode
        python, cpp = alternate(
            effort.rounds(15),
            lambda: wfcore.run(in_python, 1).last_episode,
            lambda: wfcore.run(in_cpp, 1).last_episode,
        )
    what = "a `reference` episode with the Python template's environment, over one with `workplace`"
    yield ratio_row(what, "s", python, cpp)
