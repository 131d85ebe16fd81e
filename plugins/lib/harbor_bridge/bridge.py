"""Runs one of Harbor's agent classes for each job on standard input, and prints each outcome.

Harbor runs a class outside the sandbox that it acts on. Here both are in wfcore's.
"""

import asyncio
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
import uuid
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

Job = dict[str, Any]

LOGS = "/logs/agent"
OWN_FOLDERS = (LOGS, "/installed-agent")


class Folders:
    """Harbor's own folders, which lie under the home. Links lead there from Harbor's paths.

    Where the root is read-only or the host's, those paths are replaced in commands instead.
    """

    def __init__(self, job: Job) -> None:
        self.root = Path.home() / "harbor" / str(job["conversation"])
        self.prompts = [shlex.quote(job["prompt"]), job["prompt"]]
        self.moved = []
        for path in OWN_FOLDERS:
            real = self.real(path)
            real.mkdir(parents=True, exist_ok=True)
            if job["own_root"]:
                with suppress(OSError):
                    Path(path).parent.mkdir(exist_ok=True)
                    Path(path).symlink_to(real)
            # What a model types into a terminal stays as it is.
            if Path(path).resolve() != real.resolve() and not job["last_keys"]:
                self.moved.append(path)

    def real(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def inside(self, text: object) -> str:
        """The text with the moved paths replaced, except in the prompt."""
        if not self.moved:
            return str(text)
        kept = "|".join(map(re.escape, self.prompts))
        pattern = rf"{kept}|(?<![\w./~-])({'|'.join(self.moved)})(?![\w.-])"
        return re.sub(pattern, lambda m: str(self.real(m[1])) if m[1] else m[0], str(text))


def text_of(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read().decode(errors="replace")


async def run_command(
    command: str, cwd: str | None, env: dict[str, str], timeout: float | None
) -> dict[str, Any]:
    # Files, since a daemon that the command leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = await asyncio.create_subprocess_exec(
            *("bash", "-c", command),
            cwd=cwd,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            code = await asyncio.wait_for(process.wait(), timeout)
        except TimeoutError:
            raise RuntimeError(f"Command timed out after {timeout} seconds") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        return {"stdout": text_of(out), "stderr": text_of(err), "return_code": code}


def copy(source: object, target: object) -> None:
    origin, destination = Path(str(source)), Path(str(target))
    destination.parent.mkdir(parents=True, exist_ok=True)
    if origin.is_dir():
        if origin.resolve() != destination.resolve():
            shutil.copytree(origin, destination, symlinks=True, dirs_exist_ok=True)
    else:
        with suppress(shutil.SameFileError):
            shutil.copy(origin, destination)


def make_environment(job: Job, folders: Folders) -> Any:
    from harbor.environments.base import BaseEnvironment, ExecResult
    from harbor.models.task.config import EnvironmentConfig
    from harbor.models.trial.paths import TrialPaths

    class ThisSandbox(BaseEnvironment):  # type: ignore[misc]
        """Every command runs as the sandbox's one user."""

        @staticmethod
        def type() -> str:
            return "wfcore"

        def _validate_definition(self) -> None:
            pass

        async def start(self, force_build: bool) -> None:
            pass

        async def stop(self, delete: bool) -> None:
            pass

        async def upload_file(self, source_path: object, target_path: object) -> None:
            copy(source_path, folders.inside(target_path))

        async def upload_dir(self, source_dir: object, target_dir: object) -> None:
            await self.upload_file(source_dir, target_dir)

        async def download_file(self, source_path: object, target_path: object) -> None:
            copy(folders.inside(source_path), target_path)

        async def download_dir(self, source_dir: object, target_dir: object) -> None:
            await self.download_file(source_dir, target_dir)

        async def exec(
            self,
            command: str,
            cwd: str | None = None,
            env: dict[str, str] | None = None,
            timeout_sec: float | None = None,
            user: object = None,
        ) -> Any:
            variables = self._merge_env(env) or {}
            result = await run_command(
                folders.inside(command),
                cwd and folders.inside(cwd),
                {name: folders.inside(value) for name, value in variables.items()},
                timeout_sec,
            )
            # Terminus 2 reads the screen after as many seconds as the model guessed. A script
            # cannot guess, so its commands end with keys that signal when the shell reaches them.
            if result["return_code"] == 0 and job["last_keys"] and job["last_keys"] in command:
                await run_command("tmux wait-for finished", None, {}, None)
            return ExecResult(**result)

    return ThisSandbox(
        environment_dir=folders.root,
        environment_name="wfcore",
        session_id="wfcore",
        trial_paths=TrialPaths(folders.real(LOGS).parent),
        task_env_config=EnvironmentConfig(),
    )


def make_agent(job: Job, folders: Folders) -> Any:
    from harbor.agents.factory import AgentFactory
    from harbor.agents.installed.base import BaseInstalledAgent
    from harbor.models.task.config import MCPServerConfig
    from harbor.models.trial.config import AgentConfig

    config = AgentConfig(name=job["agent"], model_name=job["model"], kwargs=job["options"])
    kind = AgentFactory.get_agent_class_from_config(config)
    given: dict[str, Any] = {"extra_env": job["env"]}
    if issubclass(kind, BaseInstalledAgent):
        given["skip_install"] = True  # The sandbox has no network.
        if LOGS in folders.moved:
            given["environment_logs_dir"] = PurePosixPath(folders.real(LOGS))
    if getattr(kind, "MODEL_CONNECTION", None) and job["base_url"]:
        if kind.capabilities.base_url:
            given["base_url"] = job["base_url"]
        if job["api_format"]:
            given["model_api_format"] = job["api_format"]
    if job["mcp_servers"]:
        given["mcp_servers"] = [MCPServerConfig(**server) for server in job["mcp_servers"]]
    if (skills := Path.home() / "skills").is_dir():
        given["skills_dir"] = str(skills)
    agent = kind(logs_dir=folders.real(LOGS), model_name=job["model"], **given | job["options"])
    agent.session_id = f"{job['conversation']}__agent"
    agent.context_id = uuid.UUID(job["conversation"])
    return agent


async def take_turn(job: Job, agent: Any, environment: Any) -> dict[str, Any]:
    """The steps of Harbor's Trial that concern the agent."""
    from harbor.models.agent.context import AgentContext

    context = AgentContext()
    with environment.scoped_exec_env(agent.extra_env):
        await agent.setup(environment=environment)
        run = agent.resume if job["resumes"] and agent.capabilities.resume else agent.run
        await run(instruction=job["prompt"], environment=environment, context=context)
    if context.is_empty():
        agent.populate_context_post_run(context)
    trajectory = agent.logs_dir / "trajectory.json"
    return {
        "input_tokens": context.n_input_tokens,
        "output_tokens": context.n_output_tokens,
        "trajectory": json.loads(trajectory.read_bytes()) if trajectory.exists() else None,
    }


def outcome_of(job: Job) -> dict[str, Any]:
    if job["folder"]:
        sys.path[:0] = [job["folder"], job["folder"] + "/src"]
    folders = Folders(job)
    try:
        agent = make_agent(job, folders)
    except Exception as error:
        traceback.print_exc()
        sys.exit(f"cannot load the agent {job['agent']}: {str(error)[:220]}")
    try:
        return asyncio.run(take_turn(job, agent, make_environment(job, folders)))
    except Exception as error:
        traceback.print_exc()
        # Harbor's message begins with the whole command, and its end says what went wrong.
        words = " ".join(str(error).removesuffix("stderr: None").split())
        return {"failure": f"{type(error).__name__}: {'...' * (len(words) > 150)}{words[-150:]}"}


def outcome_in_terminal(job: Job) -> dict[str, Any]:
    # Terminus 2 would try to install a tmux that does not run, with the system's package manager.
    subprocess.run(["tmux", "-V"], check=True)
    # The terminal's login shell sets PATH afresh.
    os.environ["WF_TMUX"] = shutil.which("tmux") or "tmux"
    # A server of its own, even where /tmp is shared with the user's.
    with tempfile.TemporaryDirectory() as os.environ["TMUX_TMPDIR"]:
        try:
            return outcome_of(job)
        finally:
            subprocess.run(["tmux", "kill-server"], capture_output=True)


def main() -> None:
    # The agent's code gets neither of the two streams that lead to the plugin.
    with open(os.dup(0), "rb") as jobs, open(os.dup(1), "w") as outcomes:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for line in jobs:
            job = json.loads(line)
            outcome = outcome_in_terminal(job) if job["last_keys"] else outcome_of(job)
            print(json.dumps(outcome), file=outcomes, flush=True)


main()
