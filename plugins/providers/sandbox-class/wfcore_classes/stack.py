"""What the provider needs of each stack's interface."""

import abc
import base64
import contextlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import wfcore as wf


@dataclass
class Request:
    """One sandbox to make."""

    name: str
    """wfcore's name for it. The class gives it one of its own."""
    folder: Path
    """On the host, for as long as the sandbox exists."""
    image: str
    closed: bool
    """Whether to ask for no network."""
    memory_mb: int = 0
    lifetime_seconds: int = 0


class Box(abc.ABC):
    """One sandbox of the class. Each method lets the class's exceptions through."""

    own_name = ""
    """The class's name for it, where the interface tells."""
    enter: list[str] = []
    takes_input = False
    network_closed = False
    """Whether the class was asked for no network, and so has promised that."""

    @abc.abstractmethod
    async def exec(self, command: wf.Command, input: bytes = b"") -> wf.Finished: ...

    @abc.abstractmethod
    async def upload(self, source: Path, target: str) -> None: ...

    @abc.abstractmethod
    async def close(self) -> None: ...

    @abc.abstractmethod
    async def save(self) -> wf.Json:
        """What Stack.attach needs in another process. Empty if there is no way."""

    async def surely_gone(self) -> bool:
        """For one that was attached and does not answer: false if the handle may be the cause."""
        return False


@dataclass
class Stack(abc.ABC):
    """The class, with the matrix's settings for it."""

    sandbox_class: Any
    options: wf.Json = field(default_factory=dict)
    spec: wf.Json = field(default_factory=dict)
    config: str = ""

    distribution = ""
    """The stack's name on PyPI."""

    @abc.abstractmethod
    def constraints(self, with_images: bool) -> wf.Json: ...

    @abc.abstractmethod
    async def probe(self) -> None: ...

    @abc.abstractmethod
    async def create(self, request: Request) -> Box: ...

    @abc.abstractmethod
    async def attach(self, request: Request, saved: wf.Json) -> Box | None:
        """The sandbox that another process made; None if the class says that it is gone.

        `saved` is empty if that process ended during `create`. Raises NoWayBack.
        """

    async def close(self) -> None:
        return None


class NoWayBack(Exception):
    """Only the process that made the sandbox could reach it. The message says why."""


@contextlib.contextmanager
def refusal_of(setting: str) -> Iterator[None]:
    try:
        yield
    except (NotImplementedError, TypeError, ValueError) as error:
        raise wf.BadSetting(setting, f"the class refuses '{setting}': {error}") from error


def holds_secret(text: str) -> bool:
    return wf.masked(text) != text


def pickled(handle: object) -> wf.Json:
    """Empty for a handle that cannot be stored, such as one with a connection or a key in it."""
    try:
        data = pickle.dumps(handle)
    except Exception:
        return {}
    return {} if holds_secret(wf.to_text(data)) else {"pickle": base64.b64encode(data).decode()}


def unpickled(saved: wf.Json) -> Any:
    """It comes from a file that only this user can write."""
    return pickle.loads(base64.b64decode(saved["pickle"]))


def finished(code: int, out: str | None, err: str | None) -> wf.Finished:
    """A class that runs a subprocess may give Python's -N for the signal N."""
    return wf.Finished(code if code >= 0 else 128 - code, out or "", err or "")


def is_a(sandbox_class: type, package: str, name: str) -> bool:
    """issubclass(), without importing the stack."""
    return any(
        base.__name__ == name and base.__module__.startswith(package + ".")
        for base in sandbox_class.__mro__
    )
