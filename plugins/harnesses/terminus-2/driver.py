"""Runs Harbor's Terminus 2 on the job that standard input describes.

Harbor runs this agent outside a sandbox of its own making. Here both are in wfcore's.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harbor.agents.terminus_2 import Terminus2
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext


class ThisSandbox:
    """As much of a Harbor environment as Terminus 2 uses: it runs the agent's tmux commands."""

    session_id = "wfcore"
    default_user = None

    def __init__(self, last_keys: str) -> None:
        self.last_keys = last_keys

    async def is_dir(self, path: str) -> bool:
        return Path(path).is_dir()

    async def exec(self, command: str, **_: object) -> ExecResult:
        ran = subprocess.run(
            ["bash", "-c", command], capture_output=True, encoding="utf-8", errors="replace"
        )
        # Terminus 2 reads the screen after as many seconds as the model guessed. A script cannot
        # guess, so it ends its commands with these keys, which signal when the shell reaches them.
        if ran.returncode == 0 and self.last_keys in command:
            subprocess.run(["tmux", "wait-for", "finished"], check=True)
        return ExecResult(stdout=ran.stdout, stderr=ran.stderr, return_code=ran.returncode)


async def finishes(job: dict[str, Any]) -> bool:
    logs = Path.home() / "terminus-2"
    logs.mkdir(exist_ok=True)
    agent = Terminus2(logs_dir=logs, **job["options"])
    sandbox = ThisSandbox(job["last_keys"])
    await agent.setup(sandbox)
    await agent.run(job["prompt"], sandbox, AgentContext())
    last_step = json.loads((logs / "trajectory.json").read_bytes())["steps"][-1]
    calls = last_step.get("tool_calls", [])
    return any(call["function_name"] == "mark_task_complete" for call in calls)


def main() -> None:
    # Terminus 2 would try to install a tmux that does not run, with the system's package manager.
    subprocess.run(["tmux", "-V"], check=True)
    # The terminal's login shell sets PATH afresh.
    os.environ["WF_TMUX"] = shutil.which("tmux") or "tmux"
    # A server of its own, even where /tmp is shared with the user's.
    with tempfile.TemporaryDirectory() as os.environ["TMUX_TMPDIR"]:
        try:
            finished = asyncio.run(finishes(json.load(sys.stdin.buffer)))
        finally:
            subprocess.run(["tmux", "kill-server"], capture_output=True)
    if not finished:
        sys.exit("Terminus 2 lost its terminal before the model marked the task complete")


main()
