"""Times whole commands, each with an empty environment and a new home."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Argv = Sequence[str | Path]

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class BenchError(Exception):
    """A side did not do its work, so there is nothing to compare."""


@dataclass(frozen=True)
class Timing:
    """Seconds from a command's start."""

    exit: float
    verdict: float  # the same as `exit`, unless it was watched for
    working: float  # the same as `exit`, less any start-up and shutdown that can be told apart


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        yield Path(folder)


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def time_command(
    argv: Argv, folder: Path, variables: Mapping[str, str], verdict: str | None = None
) -> Timing:
    """Runs in `folder`. A verdict is there once a file that matches that glob has content."""
    (folder / "home").mkdir(exist_ok=True)
    env = {"HOME": str(folder / "home"), "PATH": SYSTEM_PATH, "LANG": "C.UTF-8", **variables}
    seen = None
    with (folder / "output").open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        while verdict and seen is None and process.poll() is None:
            # Often enough for an error of 1%, and seldom enough to take no core from the command.
            time.sleep(max(0.0003, (time.perf_counter() - started) / 100))
            if any(os.path.getsize(file) for file in folder.glob(verdict)):
                seen = time.perf_counter() - started
        status = process.wait()
        seconds = time.perf_counter() - started
    if status != 0:
        said = (folder / "output").read_text(errors="replace")[-4000:]
        raise BenchError(f"{Path(argv[0]).name} ended with status {status}:\n{said}")
    return Timing(seconds, seen or seconds, seconds)


def require_solved(side: str, rewards: Sequence[object], episodes: int) -> None:
    solved = rewards.count(1)
    if solved != episodes or len(rewards) != episodes:
        raise BenchError(f"{side} gave reward 1 in {solved} of {episodes} episodes")


def alternate(
    rounds: int, first: Callable[[], float], second: Callable[[], float]
) -> tuple[list[float], list[float]]:
    """Runs the two in turn, and swaps their order each round, so that drift falls on both."""
    firsts: list[float] = []
    seconds: list[float] = []
    turns = [(first, firsts), (second, seconds)]
    for _ in range(rounds):
        for measure, figures in turns:
            figures.append(measure())
        turns.reverse()
    return firsts, seconds
