"""Runs a Stirrup agent on the job that standard input describes. Stirrup has no command."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from stirrup import Agent
from stirrup.clients.chat_completions_client import ChatCompletionsClient
from stirrup.tools.code_backends.local import LocalCodeExecToolProvider


class WorkspaceShell(LocalCodeExecToolProvider):  # type: ignore[misc]
    """Stirrup's local shell, for a process that is already in a sandbox.

    The original works in an empty folder that it deletes at the end, and guards its host by
    refusing any command that mentions /tmp/, /home/, /var/, /etc/ or ~/. This one works in the
    task's workspace and takes any path, as Stirrup's Docker and E2B shells do.
    """

    async def __aenter__(self) -> Any:
        self._temp_dir = Path.cwd()
        return self.get_code_exec_tool(description=self._description)

    async def __aexit__(self, *_: object) -> None:
        pass

    def _check_absolute_paths(self, *_: object) -> None:
        return None


async def finishes(job: dict[str, Any]) -> bool:
    tools = [WorkspaceShell()]
    if job["servers"]:
        from stirrup.tools.mcp import MCPConfig, MCPToolProvider  # Slow to import.

        tools.append(MCPToolProvider(MCPConfig.model_validate({"mcpServers": job["servers"]})))
    client = ChatCompletionsClient(**job["client"])
    agent = Agent(client=client, name="agent", max_turns=job["max_turns"], tools=tools)
    # Its cache of an unfinished run would hold a copy of the whole workspace.
    async with agent.session(cache_on_interrupt=False) as session:
        finish, _history, _metadata = await session.run(job["prompt"])
    return finish is not None


if not asyncio.run(finishes(json.load(sys.stdin.buffer))):
    sys.exit("Stirrup reached max_turns before the model finished")
