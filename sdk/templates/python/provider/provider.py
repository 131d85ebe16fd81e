"""A provider that wraps a command-line client: each method is one command line.

For a hosted API, call its Python client in these methods, which may be async. If its exec takes no
input and answers at the end, write `run` and `upload` in place of `exec`.
"""

import os

import wfcore as wf

# The client's exit status when its service is down, as opposed to saying no.
SERVICE_DOWN = 69
CANNOT_START = 127


class CliProvider(wf.Provider, name="my-plugin", version="0.1.0"):
    """Sandboxes through a command-line client."""

    cli = wf.setting.program("The client; default: the stand-in beside the plugin")
    project = wf.setting.string("Where the sandboxes live; default: $SANDBOX_PROJECT, or 'default'")
    token = wf.setting.secret("The service's token, such as ${SANDBOX_TOKEN}")

    def __init__(self) -> None:
        self.place = self.project or os.environ.get("SANDBOX_PROJECT") or "default"
        cli = self.cli or os.path.join(self.config.plugin_dir, "stand-in.sh")
        self.client = [cli, "--project", self.place]
        # As a variable, because every user of the host can read a command line.
        self.login = {"SANDBOX_TOKEN": self.token} if self.token else {}

    def pinned_settings(self) -> wf.Json:
        """`wfcore sweep` may run in a shell with other variables, and must look in this project."""
        return {"project": self.place}

    def constraints(self) -> wf.Json:
        """Declare your service's real limits: `wfcore check provider` measures them.

        A remote service has neither feature, and wfcore then uploads what it would have mounted.
        """
        return {
            "name_max_length": 63,
            "name_pattern": "[a-z0-9][a-z0-9-]*",
            "max_argument_bytes": 100_000,
            "features": ["mounts", "host_usr"],
        }

    def probe(self) -> str:
        return self.ask("version").strip()

    def create(self, spec: wf.SandboxSpec) -> wf.SandboxInfo:
        mounts = [word for each in spec.mounts for word in ("--mount", each.source, each.target)]
        self.ask("create", spec.name, *mounts)
        enter = [*self.client, "exec", spec.name, "--", "sh"]
        return wf.SandboxInfo(workspace="/workspace", scratch="/tmp/wf", enter=enter)

    def exec(self, name: str, command: wf.Command, streams: wf.Streams) -> int:
        """No time limit: a whole episode runs under one exec, and destroy() ends it."""
        options = [word for pair in command.env.items() for word in ("--env", *pair)]
        if command.cwd:
            options += ["--cwd", command.cwd]
        argv = [*self.client, "exec", name, *options, "--", *command.argv]
        return wf.run(argv, env=self.login, streams=streams).code

    def destroy(self, name: str) -> None:
        self.ask("destroy", name)

    def ask(self, *arguments: str) -> str:
        """What the client printed. A refusal fails the episode; an outage is an error."""
        finished = wf.run([*self.client, *arguments], env=self.login, timeout=60)
        if finished.ok:
            return finished.out
        message = f"{arguments[0]}: {'no answer in time' if finished.timed_out else finished.err}"
        if finished.timed_out or finished.code in (SERVICE_DOWN, CANNOT_START):
            raise wf.Broken(message, f"see that {self.client[0]} is installed and works")
        raise wf.Refused(message)

    def list(self) -> list[str]:
        return self.ask("list").splitlines()
