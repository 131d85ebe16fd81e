"""Inspect's SandboxEnvironment."""

import asyncio
import contextlib
import contextvars
import inspect
import json
import shlex
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

import wfcore as wf

from .stack import Box, NoWayBack, Request, Stack, finished, pickled, refusal_of, unpickled

T = TypeVar("T")

TASK_NAME = "wfcore-task-with-a-long-name"
OUTPUT_LIMIT = 10 * 2**20  # Inspect's SandboxEnvironmentLimits


class InspectBox(Box):
    takes_input = True

    def __init__(self, sandbox_class: Any, config: Any, environments: dict[str, Any]) -> None:
        self.sandbox_class = sandbox_class
        self.config = config
        self.environments = environments
        self.default = next(iter(environments.values()))
        self.context = contextvars.copy_context()

    def in_context(self, call: Awaitable[T]) -> Awaitable[T]:
        """A class may keep what task_init and sample_init made in context variables."""
        return self.context.run(asyncio.ensure_future, call)

    async def exec(self, command: wf.Command, input: bytes = b"") -> wf.Finished:
        arguments: wf.Json = {
            "input": input or None,
            "cwd": command.cwd or None,
            "env": command.env,
        }
        if "concurrency" in inspect.signature(self.default.exec).parameters:
            # Inspect allows one command a core, and an episode keeps several open.
            arguments["concurrency"] = False
        result = await self.in_context(self.default.exec(command.argv, **arguments))
        return finished(result.returncode, result.stdout, result.stderr)

    async def upload(self, source: Path, target: str) -> None:
        content = await asyncio.to_thread(source.read_bytes)
        await self.in_context(self.default.write_file(target, content))

    async def close(self) -> None:
        kind = self.sandbox_class
        await self.in_context(kind.sample_cleanup(TASK_NAME, self.config, self.environments, False))
        await self.in_context(kind.task_cleanup(TASK_NAME, self.config, True))

    async def save(self) -> wf.Json:
        """Not for cli_cleanup: no method gives its id, and without one it removes everybody's."""
        return pickled(self.environments)

    async def surely_gone(self) -> bool:
        try:
            await self.exec(wf.Command(["true"]))
        except Exception as error:
            return type(error).__name__ == "SandboxUnavailableError"
        return False


class Inspect(Stack):
    distribution = "inspect-ai"

    @property
    def takes_our_compose(self) -> bool:
        return not self.config and not self.options and self.sandbox_class.is_docker_compatible()

    def constraints(self, with_images: bool) -> wf.Json:
        if with_images and not self.takes_our_compose:
            raise wf.BadSetting(
                "image", "'image' needs a class that takes Compose files, and no config or options"
            )
        return {"features": ["memory_limit"] * with_images, "max_output_bytes": OUTPUT_LIMIT}

    def given_config(self) -> Any:
        if not self.options:
            return self.config or None
        with refusal_of("options"):
            return self.sandbox_class.config_deserialize(self.options)

    def config_for(self, request: Request) -> Any:
        """By default what Inspect itself writes for a task without one, with our image."""
        if not self.takes_our_compose:
            return self.given_config()
        service: wf.Json = {"image": request.image, "command": "tail -f /dev/null", "init": True}
        service["stop_grace_period"] = "1s"
        if request.closed:
            service["network_mode"] = "none"
        if request.memory_mb:
            service["mem_limit"] = service["memswap_limit"] = f"{request.memory_mb}m"
        file = request.folder / "compose.yaml"
        file.write_text(json.dumps({"services": {"default": service}}))  # JSON is YAML.
        return str(file)

    async def probe(self) -> None:
        self.given_config()

    async def create(self, request: Request) -> Box:
        kind, config = self.sandbox_class, self.config_for(request)
        await kind.task_init(TASK_NAME, config)
        try:
            box = InspectBox(kind, config, await kind.sample_init(TASK_NAME, config, self.spec))
        except Exception:
            with contextlib.suppress(Exception):
                await kind.task_cleanup(TASK_NAME, config, True)
            raise
        box.network_closed = request.closed and self.takes_our_compose
        with contextlib.suppress(Exception):  # The method is optional.
            connection = await box.default.connection()
            box.own_name, box.enter = connection.container or "", shlex.split(connection.command)
        return box

    async def attach(self, request: Request, saved: wf.Json) -> Box | None:
        if not saved:
            raise NoWayBack("the class gave no object that can be stored")
        return InspectBox(self.sandbox_class, self.config_for(request), unpickled(saved))
