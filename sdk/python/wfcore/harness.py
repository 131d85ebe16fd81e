"""A harness describes an agent program. wfcore installs it and runs it, in any provider."""

import json
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _wire
from .errors import Broken, Unsupported
from .host import Finished
from .plugin import Answer, Json, Plugin


@dataclass
class McpServer:
    """It has a way in for each transport that the constraint `mcp` names. Prefer the URL."""

    name: str
    url: str = ""
    command: list[str] = field(default_factory=list)
    """For stdio. It needs no variables and no token."""
    sse: bool = False
    """The URL has the older HTTP+SSE transport, as a task's own server may."""


@dataclass
class PromptFile:
    """An image, a sound or a document that goes to the model with the prompt."""

    media_type: str
    path: str
    data: str
    """The content, in base64."""


@dataclass
class Turn:
    """What a harness needs for one turn. Paths and URLs are as the sandbox sees them."""

    prompt: str = ""
    prompt_file: str = ""
    model_url: str = ""
    """Ends in /v1."""
    token: str = ""
    """The model's key and the MCP bearer token."""
    mcp_servers: list[McpServer] = field(default_factory=list)
    mcp_joined: McpServer | None = None
    """Where there are several servers: one with all their tools, for a program that takes one."""
    program: list[str] = field(default_factory=list)
    """Starts the package's program; add the arguments to it."""
    package_dir: str = ""
    home: str = ""
    workspace: str = ""
    conversation: str = ""
    """A UUID, the same in every turn of one conversation."""
    previous: str | None = None
    """With the feature `resume`, what the last turn printed. If driven, its `state`."""
    port: int = 0
    """Free on the sandbox's loopback."""
    model: str = ""
    """The live model's name. Empty for a scripted or replayed model."""
    attachments: list[PromptFile] = field(default_factory=list)
    """Only of the types in the constraint `attachments`."""
    messages: list[Json] = field(default_factory=list)
    """With the feature `messages`, for a task that is more than a text: all that must be sent."""
    beside_dirs: list[str] = field(default_factory=list)
    """The folder of each of Package.beside."""
    serve_url: str = ""
    """Where DrivenHarness.serve answers the program."""
    timeout_ms: int = 0
    """In `drive` and `check`: what is left until the deadline."""
    tools: list[Json] = field(default_factory=list)
    """In `drive`, for a harness that has `serve`: the tools, as a catalog has them."""
    task: Json = field(default_factory=dict)
    """Likewise: the task's {id, data}."""


@dataclass
class Launch:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    """Added to HOME, PATH, LANG and TMPDIR; there are no others."""
    files: dict[str, str] = field(default_factory=dict)
    """Path to content. Relative paths start at the home."""
    input: str = ""
    drive: str = ""
    """For a DrivenHarness: "stdio" or "port"."""
    model: str = ""
    """The model's name as the program is told it, which /v1/models then lists."""
    record_file: str = ""
    """Where the program may write its record, as Harness.record gives one."""


@dataclass
class Phrase:
    """What the scripted model says."""

    text: str = ""
    tool: str = ""
    """One of the harness's own tools, or empty."""
    arguments: Json | str = field(default_factory=dict)
    """A string for a tool that takes free text."""
    times: int = 1
    """For finishing: how often it must be said."""


@dataclass
class HiddenTool:
    """An MCP tool that the harness hides behind its tool search."""

    server: str
    tool: str
    name: str
    """As the declared naming gives it."""
    description: str = ""


class Harness(Plugin):
    """Write `launch`. In the phrases, `model` is as in Turn."""

    def launch(self, turn: Turn) -> Answer[Launch]:
        raise NotImplementedError

    def shell(self, command: str, model: str) -> Answer[Phrase]:
        """How a model makes this harness run a shell command."""
        raise Unsupported

    def finish(self, text: str, model: str) -> Answer[Phrase]:
        """How a model ends the conversation."""
        return Phrase(text)

    def search(self, wanted: HiddenTool, model: str) -> Answer[Phrase]:
        """With the feature `tool_search`: how a model asks for a hidden tool."""
        raise Unsupported

    def call(self, found: HiddenTool, arguments: Json, model: str) -> Answer[Phrase]:
        """How it then calls that tool. By default, by the tool's own name."""
        raise Unsupported

    def failure(self, exit: Finished) -> Answer[str | None]:
        """The reason if the program failed. `exit` has the last bytes of its output."""
        return f"exit status {exit.code}" if exit.code != 0 else None

    def record(self, exit: Finished) -> Answer[Json | None]:
        """What the program itself recorded of the turn: {calls?, reward?, tokens?}."""
        return None


class Agent:
    """A driven harness's running program. Its streams end when it does."""

    def __init__(self, handle: int | None) -> None:
        self._handle = handle

    def stdio(self) -> socket.socket:
        """Its standard input and output. Call this only once."""
        return self.connect(0)

    def connect(self, port: int) -> socket.socket:
        """A TCP port inside the sandbox. Waits until something listens there."""
        if self._handle is None:
            raise Broken("a deployed agent has no program to connect to")
        return _wire.adopt(_wire.ask("connect", handle=self._handle, port=port)[2][0])

    def model_asked(self) -> bool:
        """Whether this turn's prompt has reached the model."""
        return self._handle is not None and _wire.ask("model_asked", handle=self._handle)[0]["yes"]

    def call(self, tool: str, arguments: Json) -> Json:
        """Calls one of Turn.tools for the program, and gives {text, status}."""
        return self._ask("call", {"tool": tool, "arguments": arguments})

    def verify(self, submission: Json) -> float:
        """The reward for what the program sent its verifier: {calls, answer, flaw?}."""
        return float(self._ask("verify", submission)["reward"])

    def _ask(self, service: str, request: Json) -> Json:
        reply = _wire.ask(service, json.dumps(request).encode(), handle=self._handle or 0)[1]
        return dict(json.loads(reply.decode(errors="replace")))


@dataclass
class Driven:
    state: str = ""
    """What the conversation's next turn needs, such as a session's id."""
    log: str = ""
    """For the evidence."""
    record: Json | None = None
    """As from Harness.record."""
    fault: str = ""
    """What the plugin made fail on purpose. The record must then have no reward."""


@dataclass
class ProtocolCheck:
    """An item of the checklist's protocol tier."""

    id: str
    """Such as "protocol.cancel"."""
    rule: str
    model: str = "answers"
    """What the model does with the prompt: it "answers", "calls" a tool first, or "hangs"."""


@dataclass
class ServedRequest:
    """An HTTP request that the program made under Turn.serve_url."""

    method: str
    path: str
    """What follows that URL."""
    headers: dict[str, str] = field(default_factory=dict)
    """With their names in lower case."""
    body: str = ""


@dataclass
class ServedReply:
    status: int = 200
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)


class DrivenHarness(Harness):
    """For an agent that takes its turns over a protocol. `launch` sets Launch.drive."""

    def drive(self, turn: Turn, agent: Agent) -> Answer[Driven | None]:
        """Takes one turn. Raises Refused if the agent does not end it with success."""
        raise NotImplementedError

    def serve(self, request: ServedRequest, agent: Agent) -> Answer[ServedReply]:
        """Poses as a server that the program expects. Calls come while `drive` runs."""
        raise Unsupported

    def checks(self) -> Answer[Sequence[ProtocolCheck]]:
        return []

    def check(self, id: str, turn: Turn, agent: Agent) -> Answer[None]:
        """Passes by returning. Raises Refused to fail, and Unsupported to skip."""
        raise Unsupported
