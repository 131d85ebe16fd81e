"""A user's Inspect tasks: one with tools of its own, and one that takes wfcore's by MCP."""

import json
import os
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash, mcp_server_http, tool
from inspect_ai.util import sandbox


def rows(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


@tool
def double():
    async def execute(number: int):
        """Doubles a number.

        Args:
            number: Any whole number.
        """
        return 2 * number

    return execute


@scorer(metrics=[accuracy()])
def solved():
    async def score(state, target):
        written = await sandbox().exec(["cat", "sum.txt"])
        found = written.stdout if written.success else state.output.completion
        return Score(value=CORRECT if found.split()[-1] == target.text else INCORRECT)

    return score


@task
def under_test():
    if "BY_MCP" in os.environ:
        samples = [Sample(row["prompt"], id=row["id"]) for row in rows(os.environ["WF_TASKS_FILE"])]
        server = mcp_server_http(url=os.environ["WF_MCP_URL_WITH_TOKEN"])
        return Task(samples, solver=[use_tools(server), generate()])
    samples = [
        Sample(row["prompt"], target=row["target"], id=row["id"]) for row in rows("data.jsonl")
    ]
    agent = react(tools=[bash(), double()])
    return Task(samples, solver=agent, scorer=solved(), sandbox="local", message_limit=20)
