"""The Harbor task folders in ./tasks as an Inspect task. Runs in Inspect's own environment."""

import os
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import sandbox

HERE = Path(__file__).parent
FOLDERS = {(folder / "instruction.md").read_text(): folder for folder in HERE.glob("tasks/*")}
SOLUTIONS = {text: (folder / "solution/solve.sh").read_text() for text, folder in FOLDERS.items()}


def play_solution(messages: list[ChatMessage], *_: object) -> ModelOutput:
    if messages[-1].role == "user":
        arguments = {"command": SOLUTIONS[messages[-1].text]}
        output = ModelOutput.for_tool_call("mockllm", "bash", arguments)
    else:
        output = ModelOutput.from_content("mockllm", "Done.")
    output.usage = ModelUsage()  # or the mock would spend time on counting tokens
    return output


@scorer(metrics=[mean()])  # type: ignore[untyped-decorator]
def run_test() -> Scorer:
    verdict = HERE / "verdict"

    async def score(state: TaskState, target: Target) -> Score:
        test = ["bash", "-c", state.metadata["test"]]
        result = await sandbox().exec(test, env={"REWARD_FILE": "/dev/stdout"})
        if not verdict.exists():
            verdict.write_text(result.stdout)  # the benchmark watches for this
        return Score(value=int(result.stdout))

    return score


@task  # type: ignore[untyped-decorator]
def shell_tasks() -> Task:
    by_http = "WF_API_KEY" in os.environ  # The command line then names the model.
    return Task(
        dataset=[
            Sample(text, id=folder.name, metadata={"test": (folder / "tests/test.sh").read_text()})
            for text, folder in FOLDERS.items()
        ],
        solver=[use_tools(bash()), generate()],
        scorer=run_test(),
        sandbox="local",
        model=None if by_http else get_model("mockllm/model", custom_outputs=play_solution),
    )
