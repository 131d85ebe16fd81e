"""What wfcore lends to every plugin, and running a program on the host."""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import FileIO

from . import _wire

interrupted = threading.Event()


def log(line: str) -> None:
    """Adds a line to the episode's evidence, as print() does."""
    sys.stderr.write(line + "\n")


def cancelled() -> bool:
    """Whether the run was interrupted. Long work should then stop; `destroy` must still finish."""
    return interrupted.is_set()


def masked(text: str) -> str:
    """Without the matrix's credentials, for text that goes to the agent."""
    return to_text(_wire.ask("mask", to_bytes(text))[1])


def to_text(data: bytes) -> str:
    """UTF-8. Other bytes become surrogates, from which to_bytes() restores them."""
    return data.decode(errors="surrogateescape")


def to_bytes(data: str | bytes | None) -> bytes:
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data or b""


@dataclass
class Command:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    """Added to the sandbox's own variables."""
    cwd: str = ""

    def shell_text(self) -> str:
        """All three as one line for `sh -c`, quoted so that no text is taken for shell syntax."""
        import shlex

        variables = [f"{name}={value}" for name, value in self.env.items()]
        line = "exec " + shlex.join(["env", *variables, *self.argv] if variables else self.argv)
        return f"cd {shlex.quote(self.cwd)} && {line}" if self.cwd else line


@dataclass
class Finished:
    """How a command ended. A code other than 0 is a result, not an error."""

    code: int
    """128 + the signal if one ended it; 127 if it could not start."""
    out: str = ""
    err: str = ""
    timed_out: bool = False
    cut: bool = False
    """Output passed the limit, so `out` or `err` is not complete."""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


@dataclass
class Streams:
    """A command's standard streams, unbuffered. They are closed when `exec` returns."""

    stdin: FileIO
    stdout: FileIO
    stderr: FileIO

    def write(self, out: str | bytes | None = None, err: str | bytes | None = None) -> None:
        """Writes all of both. What nobody reads any more is dropped."""
        for stream, data in ((self.stdout, out), (self.stderr, err)):
            rest = memoryview(to_bytes(data))
            try:
                while rest:
                    rest = rest[os.write(stream.fileno(), rest) :]
            except BrokenPipeError:
                continue


def run(
    argv: Sequence[str | os.PathLike[str]],
    *,
    env: Mapping[str, str] | None = None,
    only_env: bool = False,
    cwd: str | os.PathLike[str] = "",
    input: str | bytes = b"",
    timeout: float | None = None,
    streams: Streams | None = None,
) -> Finished:
    """Runs a program on the host, connected to `streams` if they are given, and waits for it.

    It gets the host's variables and `env`, or with `only_env` just the latter.
    """
    import subprocess

    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            argv,
            env={**({} if only_env else os.environ), **(env or {})},
            cwd=cwd or None,
            stdin=streams.stdin if streams else pipe,
            stdout=streams.stdout if streams else pipe,
            stderr=streams.stderr if streams else pipe,
            start_new_session=True,
        )
    except OSError as error:
        cause = f"cannot run {argv[0]}: {error.strerror}\n"
        if streams:
            streams.write(err=cause)
        return Finished(127, err=cause)
    timed_out = False
    with process:
        try:
            out, err = process.communicate(None if streams else to_bytes(input), timeout)
        except subprocess.TimeoutExpired as late:
            timed_out, out, err = True, late.stdout or b"", late.stderr or b""
            _kill_group(process.pid)
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Finished(code, to_text(out or b""), to_text(err or b""), timed_out)


def _kill_group(leader: int) -> None:
    import contextlib
    import signal

    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
