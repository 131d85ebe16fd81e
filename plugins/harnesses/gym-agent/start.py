"""Starts one of NeMo Gym's agent servers as `gym` does, from the job on standard input.

It is Python because a server's configuration is OmegaConf's, and its entry point a script.
"""

import difflib
import json
import os
import runpy
import site
import sys
import sysconfig
from pathlib import Path
from typing import Any

AGENTS = "responses_api_agents"


def find_folder(kind: str, roots: list[Path]) -> Path:
    for root in roots:
        if (root / AGENTS / kind).is_dir():
            return root / AGENTS / kind
    known = [folder.name for root in roots for folder in root.glob(f"{AGENTS}/*/")]
    nearest = "".join(
        f"; did you mean {name}?" for name in difflib.get_close_matches(kind, known, 1)
    )
    sys.exit(f"there is no agent server {AGENTS}/{kind}{nearest}")


def add_own_packages(folder: Path) -> None:
    """`gym` keeps each server's packages in its folder. They come before the runtime's."""
    packages = folder / f".venv/lib/python{sysconfig.get_python_version()}/site-packages"
    if packages.is_dir():
        sys.path.insert(0, str(packages))
        site.addsitedir(str(packages))


def read_config(job: dict[str, Any], folder: Path, roots: list[Path]) -> Any:
    """The whole configuration: wfcore's servers, and the agent's entry from its file."""
    from omegaconf import OmegaConf

    kind, named = job["agent"], job["config_file"]
    files = [root / named for root in roots] if named else [folder / "configs" / f"{kind}.yaml"]
    file = next((file for file in files if file.is_file()), None)
    if named and not file:
        sys.exit(f"there is no configuration {named} in your folder or in the package")
    written = OmegaConf.to_container(OmegaConf.load(file)) if file else {}
    servers = [server.get(AGENTS, {}) for server in written.values() if isinstance(server, dict)]
    entry = next((agents[kind] for agents in servers if kind in agents), None)
    if named and entry is None:
        sys.exit(f"{named} configures no {kind}")
    entry = {"entrypoint": "app.py"} | (entry or {}) | job["entry"]
    entry.pop("datasets", None)
    config = OmegaConf.create(written | job["top"] | {job["name"]: {AGENTS: {kind: entry}}})
    for key, value in job["options"].items():
        OmegaConf.update(config, f"{job['name']}.{AGENTS}.{kind}.{key}", value)
    for key, value in job["global_options"].items():
        OmegaConf.update(config, key, value)
    return config


def main() -> None:
    job = json.load(sys.stdin.buffer)
    own = [job["folder"]] if job["folder"] else []
    roots = [Path(root) for root in (*own, sysconfig.get_path("purelib"))]
    folder = find_folder(job["agent"], roots)
    add_own_packages(folder)
    sys.path[:0] = [str(folder), *own]
    config = read_config(job, folder, roots)

    from omegaconf import OmegaConf

    os.environ["NEMO_GYM_EXTRA_ROOTS"] = job["folder"]
    os.environ["NEMO_GYM_CONFIG_DICT"] = OmegaConf.to_yaml(config)
    os.environ["NEMO_GYM_CONFIG_PATH"] = job["name"]
    sys.argv = [str(folder / config[job["name"]][AGENTS][job["agent"]].entrypoint)]
    runpy.run_path(sys.argv[0], run_name="__main__")


main()
