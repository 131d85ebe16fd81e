"""What the three kinds of plugin share."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias, TypeVar

T = TypeVar("T")

Json = dict[str, Any]
Answer: TypeAlias = T | Awaitable[T]
"""Any method that returns this may be written with `def` or with `async def`."""


@dataclass
class Config:
    settings: Json = field(default_factory=dict)
    """Checked against the class's settings, with the defaults filled in."""
    plugin_dir: str = ""
    """The folder of the plugin's file."""
    hidden_paths: list[str] = field(default_factory=list)
    """Host files and folders that must not reach a sandbox."""
    live_model: bool = False
    """Whether the matrix has one, which planning may need to know."""
    package_dir: str = ""
    """For an environment: where its package is, once it is installed."""
    service_dir: str = ""
    """For an environment: the private folder in which its service runs."""
    served: bool = False
    """For `wfcore serve`: the user's stack runs the harness, and perhaps the tools."""


@dataclass
class Package:
    """Where a program comes from."""

    source: str
    """One of "npm", "pypi", or "folder" for files that are on the host."""
    name: str
    """The package, or the folder's path."""
    version: str = ""
    program: str = ""
    """The command that the package installs."""
    interpreter: str = ""
    """The oldest Node or Python that runs it: "18", "3.11"."""
    extras: list[str] = field(default_factory=list)
    with_: list[str] = field(default_factory=list)
    """More packages of the registry: "mcp==1.9.0", "zod@4.1.0"."""
    programs: list[str] = field(default_factory=list)
    """System programs that it needs on PATH, by conda-forge's names."""
    beside: list["Package"] = field(default_factory=list)
    """Packages of any source that it needs too. Their programs are on PATH."""


class Plugin:
    """Derive from Provider, Harness or Environment: `class Acme(wf.Provider, name="acme")`.

    The first line of the docstring is the plugin's summary. `__init__` takes no arguments, can read
    the settings, and runs for every episode.
    """

    config: Config = Config()
    _identity: ClassVar[tuple[str, str]] = ("", "")

    def __init_subclass__(cls, *, name: str = "", version: str = "0.1.0", **rest: Any) -> None:
        super().__init_subclass__(**rest)
        cls._identity = (name, version)

    def constraints(self) -> Answer[Mapping[str, Any]]:
        """Limits and abilities, given the settings. Whatever is left out has its default."""
        return {}

    def pinned_settings(self) -> Answer[Mapping[str, Any]]:
        """Settings whose value came from the host's variables, so that `sweep` has the same."""
        return {}

    def probe(self) -> Answer[str]:
        """The version of what is behind the plugin. Raises, with a fix, if it is unusable here."""
        return ""

    def location(self) -> Answer[str]:
        """For a provider whose sandboxes are not on this machine: where they are, in words."""
        return ""

    def inputs(self) -> Answer[Sequence[str]]:
        """For an environment: the host paths that it reads, which agents must not see."""
        return []

    def package(self) -> Answer[Package | None]:
        """For a harness or an environment: what `wfcore install` fetches for it."""
        return None

    def describe(self) -> Answer[Mapping[str, Any]]:
        """Any other keys of `describe` in abi.h, such as `secrets`."""
        return {}

    def close(self) -> Answer[None]:
        """Called last, to close clients. Sandboxes are not destroyed here."""
        return None
