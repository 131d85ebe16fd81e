"""Write a provider, a harness or an environment for wfcore. Its manual has "Plugins in Python"."""

from . import setting
from .environment import (
    Attachment,
    Catalog,
    Client,
    Environment,
    Episode,
    Message,
    Outcome,
    Sandbox,
    Task,
    Tool,
    ToolCall,
    ToolResult,
    ToolServer,
    Verdict,
    call_step,
    say_step,
    shell_step,
)
from .errors import BadInput, BadSetting, Broken, Error, Refused, Unsupported
from .harness import (
    Agent,
    Driven,
    DrivenHarness,
    Harness,
    HiddenTool,
    Launch,
    McpServer,
    Phrase,
    PromptFile,
    ProtocolCheck,
    ServedReply,
    ServedRequest,
    Turn,
)
from .host import Command, Finished, Streams, cancelled, log, masked, run, to_bytes, to_text
from .plugin import Config, Json, Package, Plugin
from .provider import ExposedPort, Mount, Opening, Provider, Route, SandboxInfo, SandboxSpec

__all__ = [
    "Agent", "Attachment", "BadInput", "BadSetting", "Broken", "Catalog", "Client", "Command",
    "Config", "Driven", "DrivenHarness", "Environment", "Episode", "Error", "ExposedPort",
    "Finished", "Harness", "HiddenTool", "Json", "Launch", "McpServer", "Message", "Mount",
    "Opening", "Outcome", "Package", "Phrase", "Plugin", "PromptFile", "ProtocolCheck", "Provider",
    "Refused", "Route", "Sandbox", "SandboxInfo", "SandboxSpec", "ServedReply", "ServedRequest",
    "Streams", "Task", "Tool", "ToolCall", "ToolResult", "ToolServer", "Turn", "Unsupported",
    "Verdict", "call_step", "cancelled", "log", "masked", "run", "say_step", "setting",
    "shell_step", "to_bytes", "to_text",
]  # fmt: skip
