"""What wfcore adds to Podman and Docker."""

import os
import secrets
import subprocess
import time
from collections.abc import Iterator

import wfcore
from effort import Effort
from table import Row, Target, ratio_row
from timing import SYSTEM_PATH, alternate


def bare_seconds(program: str) -> float:
    """The least that the runtime's own command line takes to make, use and remove a sandbox."""
    name = f"bare-{secrets.token_hex(8)}"
    image = os.environ["WFCORE_IMAGE"]
    started = time.perf_counter()
    for arguments in (
        ["run", "--detach", "--init", "--network=none", "--name", name, image, "sleep", "300"],
        ["exec", "--interactive", name, "true"],
        ["rm", "--force", *(["--time=0"] if program == "podman" else []), name],
    ):
        subprocess.check_output([program, *arguments], input=b"", env={"PATH": SYSTEM_PATH})
    return time.perf_counter() - started


def compare(provider: str, rounds: int) -> Row:
    matrix = wfcore.matrix(provider=provider, tasks=["reply-to-latest"])
    bare_seconds(provider)  # warms the page cache
    episode, bare = alternate(
        rounds, lambda: wfcore.run(matrix, 1).last_episode, lambda: bare_seconds(provider)
    )
    measure = f"a `reference` episode in `{provider}`, over its own run, exec and rm"
    return ratio_row(measure, "s", episode, bare, Target("at most", 1.5))


def measure(effort: Effort) -> Iterator[Row]:
    for provider in ("podman", "docker"):
        yield compare(provider, effort.rounds(15))
