"""NeMo Gym, with its workplace assistant and simple agent, on that server's example tasks."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import wfcore
from comparison import compare
from effort import Effort
from install import Package
from places import PEER_FILES
from table import Row
from timing import Timing, require_solved, scratch, time_command, write

PACKAGE = Package("nemo-gym")
WORKPLACE = PACKAGE.venv / "lib/python3.13/site-packages/resources_servers/workplace_assistant"
MODEL = "responses_api_models/scripted"
SERVERS = (
    MODEL,
    "resources_servers/workplace_assistant",
    "responses_api_agents/simple_agent",
    "environment_servers/legacy_agent",
)
VARIABLES = {
    "NEMO_GYM_OTEL_ENABLED": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray takes loopback, and seeks no outside route
}


def write_tasks(folder: Path, count: int) -> Path:
    rows = (WORKPLACE / "data/example.jsonl").read_text().splitlines(keepends=True)
    return write(folder / "tasks.jsonl", "".join(rows[:count]))


def configuration(folder: Path, tasks: Path) -> object:
    """What is laid over the workplace assistant's own configuration."""
    dataset = {"name": "bench", "type": "validation", "jsonl_fpath": str(tasks)}
    agent = {"datasets": [{**dataset, "license": "Apache 2.0"}]}
    return {
        "policy_model": {"responses_api_models": {"scripted": {"entrypoint": "app.py"}}},
        "workplace_assistant_simple_agent": {"responses_api_agents": {"simple_agent": agent}},
        "skip_venv_if_present": True,
        "uv_venv_dir": str(folder / "venvs"),
        "cache_dir": str(folder / "cache"),
        "results_dir": str(folder / "results"),
        "num_samples_in_parallel": 10,
        "disable_aggregation": True,
        "disable_health_check": True,
    }


def run(tasks: int, repeats: int) -> Timing:
    with scratch() as folder:
        write(folder / "bench.yaml", json.dumps(configuration(folder, write_tasks(folder, tasks))))
        write(folder / MODEL / "app.py", (PEER_FILES / "gym_model.py").read_text())
        write(folder / MODEL / "requirements.txt", "")  # marks the folder as a server
        # Without this file Ray tries to find out which cloud it is in, even with statistics off.
        write(folder / "home/ray_bootstrap_config.yaml", "provider: {type: local}\n")
        for server in SERVERS:  # or Gym would install an environment for each
            (folder / "venvs" / server).mkdir(parents=True)
            (folder / "venvs" / server / ".venv").symlink_to(PACKAGE.venv)
        argv = [str(PACKAGE.venv / "bin/gym"), "eval", "run", "--split=validation"]
        argv += [f"--config={WORKPLACE}/configs/workplace_assistant.yaml", "--config=bench.yaml"]
        argv += [f"--num-repeats={repeats}", "--output=rollouts.jsonl"]
        verdict = "rollouts.jsonl" if tasks * repeats == 1 else None
        timing = time_command(argv, folder, VARIABLES, verdict)
        with (folder / "rollouts.jsonl").open() as lines:
            rewards = [json.loads(line)["reward"] for line in lines]
        require_solved("NeMo Gym", rewards, tasks * repeats)
        # Gym polls its servers every 3 s as they start, which would blur a difference of two runs.
        # It writes the first file once they are up, and the second with each verdict.
        began = (folder / "rollouts_materialized_inputs.jsonl").stat().st_mtime
        return replace(timing, working=(folder / "rollouts.jsonl").stat().st_mtime - began)


def run_wfcore(tasks: int, repeats: int) -> Timing:
    with scratch() as folder:
        file = write_tasks(folder, tasks)
        matrix = wfcore.matrix(data=str(WORKPLACE / "csv_data"), tasks_file=str(file))
        return wfcore.run(matrix, tasks * repeats, f"--repeat={repeats}").timing


def measure(effort: Effort) -> Iterator[Row]:
    return compare("NeMo Gym", run_wfcore, run, effort.size(80, 4), effort)
