"""Small shell tasks in Harbor's format, which Harbor, Inspect and wfcore all run."""

from pathlib import Path

import wfcore
from timing import Timing, scratch, write

IMAGE = "localhost/wfcore-bench:1"


def dockerfile(base: str) -> str:
    return f"FROM {base}\nWORKDIR /app\n"


def write_tasks(folder: Path, count: int) -> Path:
    for number in range(count):
        left, right = 100 + number, 7 * number
        check = f"[[ $(<sum.txt) == {left + right} ]]"
        for name, text in {
            "task.toml": f'[environment]\ndocker_image = "{IMAGE}"\nworkdir = "/app"\n',
            "instruction.md": f"Write the sum of {left} and {right} to sum.txt.\n",
            "environment/Dockerfile": dockerfile(IMAGE),
            "solution/solve.sh": f"#!/bin/bash\necho $(({left} + {right})) > sum.txt\n",
            # Inspect's local sandbox has no /logs, so there the reward goes to standard output.
            "tests/test.sh": f"#!/bin/bash\n{check} && reward=1 || reward=0\n"
            'echo $reward > "${REWARD_FILE:-/logs/verifier/reward.txt}"\n',
        }.items():
            write(folder / "tasks" / f"sum-{number}" / name, text)
    return folder / "tasks"


def run_wfcore(tasks: int, repeats: int, provider: str = "bubblewrap") -> Timing:
    with scratch() as folder:
        path = str(write_tasks(folder, tasks))
        images = provider != "bubblewrap"
        matrix = wfcore.matrix(
            "harbor", provider, path=path, use_images=images, assume_offline=True
        )
        return wfcore.run(matrix, tasks * repeats, f"--repeat={repeats}").timing
