"""A harness only describes an agent program. wfcore installs it and runs it in the sandbox."""

import json
import os

import wfcore as wf


class SmallAgent(wf.Harness, name="my-plugin", version="0.1.0"):
    """A small agent loop in Python."""

    model = wf.setting.string("The model that it is told, unless the model is live", "gpt-5.5")

    def package(self) -> wf.Package:
        """For a published agent: wf.Package("pypi", "PACKAGE", "1.2.3", "PROGRAM", "3.11")."""
        return wf.Package("folder", os.path.join(self.config.plugin_dir, "agent"))

    def constraints(self) -> wf.Json:
        """What the agent speaks, and how it names a tool to the model."""
        return {
            "mcp": ["http"],
            "model_apis": ["openai-chat"],
            "tool_prefix": "mcp__",
            "tool_separator": "__",
            "needs": ["host_usr"],  # For python3. A package from npm or PyPI brings its own.
        }

    def launch(self, turn: wf.Turn) -> wf.Launch:
        """A published agent starts with [*turn.program, ARGUMENT, ...]."""
        model = turn.model or self.model
        servers = {server.name: server.url for server in turn.mcp_servers}
        settings = {"model": model, "model_url": turn.model_url, "mcp_servers": servers}
        return wf.Launch(
            argv=["python3", f"{turn.package_dir}/agent.py"],
            env={"AGENT_TOKEN": turn.token},
            files={"agent.json": json.dumps(settings)},
            input=turn.prompt,
            model=model,
        )
