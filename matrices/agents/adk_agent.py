"""A small agent on Google's Agent Development Kit, served over A2A by the kit itself."""

import asyncio
import os
from pathlib import Path

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.models import Gemini
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams


async def shell(command: str) -> dict[str, object]:
    """Runs a command in a shell, and gives its exit status and output."""
    process = await asyncio.create_subprocess_shell(
        command,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    return {"status": process.returncode, "output": output.decode(errors="replace")}


def toolsets() -> list[McpToolset]:
    if "WF_MCP_URL" not in os.environ:
        return []
    server = StreamableHTTPConnectionParams(
        url=os.environ["WF_MCP_URL"],
        headers={"Authorization": f"Bearer {os.environ['WF_TOKEN']}"},
        timeout=60,
    )
    return [McpToolset(connection_params=server)]


def main() -> None:
    port = int(os.environ["WF_PORT"])
    agent = LlmAgent(
        name="assistant",
        description="Does office work with the tools that it is given.",
        model=Gemini(model=os.environ["WF_MODEL"], base_url=os.environ["MODEL_ORIGIN"]),
        tools=[shell, *toolsets()],
    )
    # On disk, so that a conversation outlives the program.
    sessions = SqliteSessionService(str(Path.home() / "sessions.db"))
    runner = Runner(app_name=agent.name, agent=agent, session_service=sessions)
    app = to_a2a(agent, host="127.0.0.1", port=port, runner=runner)
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    main()
