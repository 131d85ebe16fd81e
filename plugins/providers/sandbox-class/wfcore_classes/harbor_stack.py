"""Harbor's BaseEnvironment."""

import functools
import hashlib
import json
import shlex
from pathlib import Path
from typing import Any

import wfcore as wf

from .stack import Box, Request, Stack, finished, holds_secret, is_a, refusal_of

# Harbor keeps 32 characters of a task's name in a trial's, so the class gets the longest there is.
TASK_NAME = "wfcore-task-with-a-long-name-032"


class HarborBox(Box):
    def __init__(self, environment: Any, stack: "Harbor") -> None:
        self.environment = environment
        self.stack = stack

    async def exec(self, command: wf.Command, input: bytes = b"") -> wf.Finished:
        result = await self.environment.exec(
            command=shlex.join(command.argv), cwd=command.cwd or None, env=command.env or None
        )
        return finished(result.return_code, result.stdout, result.stderr)

    async def upload(self, source: Path, target: str) -> None:
        await self.environment.upload_file(source_path=source, target_path=target)

    async def close(self) -> None:
        await self.environment.stop(delete=True)

    async def save(self) -> wf.Json:
        """Harbor has no way to attach. A fresh object with the same names and ids often is one."""
        plain = {k: v for k, v in vars(self.environment).items() if type(v) in (str, int, bool)}
        return {"attributes": {k: v for k, v in plain.items() if not holds_secret(str(v))}}

    async def surely_gone(self) -> bool:
        if self.stack.uses_compose:  # It names the project after the session.
            await self.stack.probe()
        return self.stack.uses_compose


class Harbor(Stack):
    distribution = "harbor"

    @property
    def uses_compose(self) -> bool:
        return is_a(self.sandbox_class, "harbor", "DockerEnvironment")

    def constraints(self, with_images: bool) -> wf.Json:
        resources = self.sandbox_class.resource_capabilities()
        features = ["no_input", "merged_output" if self.uses_compose else "network_policy"]
        return {"features": features + ["memory_limit"] * getattr(resources, "memory_limit", False)}

    def task_config(self, **more: object) -> Any:
        from harbor.models.task.config import EnvironmentConfig

        return EnvironmentConfig(**self.spec | more)

    async def probe(self) -> None:
        from harbor.environments.factory import EnvironmentFactory

        with refusal_of("options"):
            self.sandbox_class.parse_options(self.own_options())
        with refusal_of("spec"):
            self.task_config()
        path = f"{self.sandbox_class.__module__}:{self.sandbox_class.__name__}"
        try:
            EnvironmentFactory.run_preflight(None, path, self.options)
        except SystemExit as refusal:
            raise wf.Broken(str(refusal)) from refusal

    def own_options(self) -> wf.Json:
        """Without the arguments that every environment takes."""
        import inspect

        from harbor.environments.base import BaseEnvironment

        shared = inspect.signature(BaseEnvironment.__init__).parameters
        return {key: value for key, value in self.options.items() if key not in shared}

    def box_for(self, request: Request) -> HarborBox:
        from harbor.models.task.config import NetworkMode, NetworkPolicy
        from harbor.models.trial.paths import TrialPaths

        definition = request.folder / "environment"
        definition.mkdir(exist_ok=True)
        paths = TrialPaths(trial_dir=request.folder / "trial")
        paths.mkdir()
        if request.closed and self.uses_compose:
            # Its own "no-network" needs two images from a public registry. JSON is YAML.
            compose = {"services": {"main": {"network_mode": "none", "stop_grace_period": "1s"}}}
            (definition / "docker-compose.yaml").write_text(json.dumps(compose))
        memory = {"memory_mb": request.memory_mb} if request.memory_mb else {}
        trial = hashlib.sha256(request.name.encode()).hexdigest()[:7]
        make = functools.partial(
            self.sandbox_class,
            environment_dir=definition,
            environment_name=TASK_NAME,
            session_id=f"{TASK_NAME}__{trial}__env",
            trial_paths=paths,
            task_env_config=self.task_config(docker_image=request.image, **memory),
            **self.options,
        )
        if request.closed and not self.uses_compose:
            try:
                policy = NetworkPolicy(network_mode=NetworkMode.NO_NETWORK)
                box = HarborBox(make(network_policy=policy), self)
                box.network_closed = True
                return box
            except ValueError as error:  # Without the policy, the provider looks for a route.
                if "no-network" not in str(error):
                    raise
        return HarborBox(make(), self)

    async def create(self, request: Request) -> Box:
        box = self.box_for(request)
        try:
            await box.environment.start(force_build=False)
        except Exception:
            try:
                await box.close()  # as a trial does
            except Exception as error:
                wf.log(f"stop failed after a failed start: {error}")
            raise
        return box

    async def attach(self, request: Request, saved: wf.Json) -> Box | None:
        box = self.box_for(request)
        vars(box.environment).update(saved.get("attributes", {}))
        return box
