"""Providers make sandboxes and run commands in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .errors import Unsupported
from .host import Command, Finished, Streams
from .plugin import Answer, Json, Plugin


@dataclass
class Mount:
    """A host file or folder, seen read-only inside the sandbox."""

    source: str
    target: str


@dataclass
class Opening:
    """The one connection that a sandbox may make: `program` to `host`:`port`."""

    host: str
    port: int
    program: str


@dataclass
class SandboxSpec:
    name: str
    image: str = ""
    """Empty unless the task needs a certain one."""
    build: str = ""
    """In place of `image`, a host folder with a Dockerfile. Needs the feature `builds_images`."""
    image_timeout_seconds: int = 0
    image_settings: bool = False
    """Whether to return the image's own working folder and variables."""
    mounts: list[Mount] = field(default_factory=list)
    """Empty without the feature `mounts`."""
    route: Opening | None = None
    """Only for a provider that has `route`."""
    port: int = 0
    """For a provider that has `expose`: the port that it will be asked for."""
    lifetime_seconds: int = 0
    """The episode is over by then, so a service may remove the sandbox. Zero if it is kept."""
    memory_mb: int = 0
    """Zero for no limit. Only with the feature `memory_limit`."""
    max_processes: int = 0
    """Likewise, with `process_limit`."""
    test_network: bool | None = None
    """If set, it overrules the settings of a provider that can test a new sandbox's network."""
    run: str = ""
    """The same for all sandboxes of a run, so that a task's image need be made only once."""
    cpus: float = 0
    """Zero for no limit. Only with the feature `cpu_limit`."""
    request: Json = field(default_factory=dict)
    """All of the ABI's request, with the keys that come with the feature `containers`."""


@dataclass
class SandboxInfo:
    workspace: str = "/workspace"
    """The agent's writable working folder."""
    scratch: str = "/tmp/wf"
    """Writable, and programs can run from it."""
    enter: list[str] = field(default_factory=list)
    """A command that gives a person a shell inside."""
    env: dict[str, str] = field(default_factory=dict)
    """The variables that the task's image sets."""
    user: str = ""
    """With the feature `containers`: the image's."""
    own_name: str = ""
    """The service's name for it, if that is not `spec.name`. It must keep the limits on names."""


@dataclass
class Route:
    """wfcore listens on `bind`, which the sandbox knows as `host`."""

    bind: str
    host: str


@dataclass
class ExposedPort:
    """Where the host reaches a port of the sandbox by WebSocket."""

    url: str
    headers: dict[str, str] = field(default_factory=dict)
    ca_file: str = ""


class Provider(Plugin):
    """Write `create`, `destroy`, and either `exec` or both `run` and `upload`.

    A sandbox is known by its name alone, because `destroy` may come in another process than
    `create`. Calls come at the same time: plain methods each on a thread, async ones on one loop.
    """

    def create(self, spec: SandboxSpec) -> Answer[SandboxInfo | None]:
        """Allow no network. Refuse a name in use, and leave nothing behind on failure."""
        raise NotImplementedError

    def exec(self, name: str, command: Command, streams: Streams) -> Answer[int]:
        """Connects the command to `streams`, with no time limit, and returns its exit code."""
        raise NotImplementedError

    def run(self, name: str, command: Command) -> Answer[Finished]:
        """In place of `exec`, for a service that takes no input and answers with text at the end.

        It declares the features `no_input`, `no_streaming` and `text_output`.
        """
        raise NotImplementedError

    def destroy(self, name: str) -> Answer[None]:
        """Ends every command. Succeeds if there is no such sandbox."""
        raise NotImplementedError

    def upload(self, name: str, source: str, target: str) -> Answer[None]:
        """Copies one host file inside, with its mode. The target's folder exists."""
        raise Unsupported

    def expose(self, name: str, port: int) -> Answer[ExposedPort]:
        """It declares the feature `ports`, and is asked again if the URL stops working."""
        raise Unsupported

    def route(self) -> Answer[Route]:
        """For a sandbox that can connect to the host, where `exec` cannot stream."""
        raise Unsupported

    def gate(self, request: Json, streams: Streams) -> Answer[int]:
        """With the feature `containers`; see `gate` in abi.h."""
        raise Unsupported

    def stop(self, name: str) -> Answer[None]:
        """The workspace outlives it."""
        raise Unsupported

    def start(self, name: str) -> Answer[None]:
        raise Unsupported

    def diagnostics(self, name: str) -> Answer[str]:
        """What would help a person after a failure."""
        raise Unsupported

    def list(self) -> Answer[Sequence[str]]:
        """The names of the sandboxes that this plugin made. wfcore confirms `destroy` with it."""
        raise Unsupported
