"""NeMo Gym's SandboxProvider."""

import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import wfcore as wf

from .stack import (
    Box,
    NoWayBack,
    Request,
    Stack,
    finished,
    holds_secret,
    is_a,
    pickled,
    refusal_of,
    unpickled,
)

# Gym has no exception for this. "No such file" must not match: that may be a daemon's socket.
MISSING = re.compile(r"no such (container|object|sandbox)|(sandbox|container) \S+ not found", re.I)


def sandbox_spec(fields: wf.Json) -> Any:
    try:
        from nemo_gym.sandbox.providers.base import SandboxSpec
    except ModuleNotFoundError:  # The interface is a protocol, so a class can do without Gym.
        unset = dict.fromkeys(["ttl_s", "ready_timeout_s", "workdir", "entrypoint"])
        empty: wf.Json = {"env": {}, "files": {}, "provider_options": {}, "ports": ()}
        resources = dict.fromkeys(["cpu", "memory_mib", "disk_gib", "gpu", "gpu_type"])
        resources = {"resources": SimpleNamespace(**resources | fields["resources"])}
        return SimpleNamespace(**unset | empty | fields | resources)
    return SandboxSpec(**fields)


class GymBox(Box):
    def __init__(self, provider: Any, handle: Any) -> None:
        self.provider = provider
        self.handle = handle
        self.own_name = str(handle.sandbox_id)

    async def exec(self, command: wf.Command, input: bytes = b"") -> wf.Finished:
        result = await self.provider.exec(
            self.handle, shlex.join(command.argv), cwd=command.cwd or None, env=command.env or None
        )
        return finished(result.return_code, result.stdout, result.stderr)

    async def upload(self, source: Path, target: str) -> None:
        await self.provider.upload_file(self.handle, source, target)

    async def close(self) -> None:
        await self.provider.close(self.handle)

    async def save(self) -> wf.Json:
        if not hasattr(self.provider, "serialize_handle") or not hasattr(self.provider, "connect"):
            return pickled(self.handle)
        descriptor = await self.provider.serialize_handle(self.handle)
        return {} if holds_secret(json.dumps(descriptor)) else {"descriptor": descriptor}


class Gym(Stack):
    distribution = "nemo-gym"
    instance: Any = None

    def provider(self, closed: bool) -> Any:
        if self.instance is None:
            options = self.options
            if closed and is_a(self.sandbox_class, "nemo_gym", "DockerProvider"):
                options = options | {"create": {"network": "none", **options.get("create", {})}}
            with refusal_of("options"):
                self.instance = self.sandbox_class(**options)
        return self.instance

    def constraints(self, with_images: bool) -> wf.Json:
        return {"features": ["no_input", *(["memory_limit"] if with_images else [])]}

    def fields(self, request: Request) -> wf.Json:
        """`create` takes no name. The label is for a person who has to find the sandbox."""
        memory = {"memory_mib": request.memory_mb} if request.memory_mb else {}
        return {
            "ttl_s": request.lifetime_seconds or None,
            **self.spec,
            "image": request.image,
            "metadata": {**self.spec.get("metadata", {}), "wfcore": request.name},
            "resources": {**self.spec.get("resources", {}), **memory},
        }

    async def probe(self) -> None:
        self.provider(closed=False)
        with refusal_of("spec"):
            sandbox_spec(self.fields(Request("probe", Path(), "", closed=False)))

    async def create(self, request: Request) -> Box:
        provider = self.provider(request.closed)
        return GymBox(provider, await provider.create(sandbox_spec(self.fields(request))))

    async def attach(self, request: Request, saved: wf.Json) -> Box | None:
        provider = self.provider(request.closed)
        if "pickle" in saved:
            return GymBox(provider, unpickled(saved))
        if "descriptor" not in saved:
            raise NoWayBack("the class gave no handle that can be stored")
        try:
            return GymBox(provider, await provider.connect(saved["descriptor"]))
        except Exception as error:
            if MISSING.search(str(error)):
                return None
            raise

    async def close(self) -> None:
        if hasattr(self.instance, "aclose"):
            await self.instance.aclose()
