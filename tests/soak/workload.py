"""The soak's matrix, and what each of its episodes may end as."""

import json

TASKS = 20
# Under these models no episode may pass. Each has the seam at which it fails when left alone.
MUST_FAIL = {"wrong": "verification", "down": "model"}

MATRIX = """
[matrix]
providers = ["bubblewrap"]
harnesses = ["reference"]
environments = ["workplace"]
exposures = ["tools", "cli"]
models = ["scripted", "wrong", "down"]

[run]
timeout_seconds = 60

[environment.workplace]
tasks_file = "tasks.jsonl"
tasks = "all"

[model.wrong]
kind = "replay"
file = "wrong.jsonl"

[model.down]
fail_status = 500
fail_after = 1

[[exclude]]
model = "down"
task = "1*"
reason = "a few are enough"

[[exclude]]
model = "down"
task = "2*"
reason = "a few are enough"
"""


def solution(task):
    """One to three emails that no other task sends, so each task has its own calls and state."""
    return [
        {
            "name": "email_send_email",
            "arguments": {
                "recipient": f"person{task}@example.com",
                "subject": f"Task {task}",
                "body": f"Part {part}",
            },
        }
        for part in range(1 + task % 3)
    ]


def write(folder):
    numbers = range(8, 8 + TASKS)
    tasks = [
        {
            "id": task,
            "responses_create_params": {"input": f"Send the emails of task {task}."},
            "ground_truth": solution(task),
        }
        for task in numbers
    ]
    wrong = [{"task": str(task), "calls": solution(task + 1), "reward": 1} for task in numbers[:3]]
    (folder / "matrix.toml").write_text(MATRIX)
    for name, rows in (("tasks.jsonl", tasks), ("wrong.jsonl", wrong)):
        (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def is_undisturbed(line):
    seam = MUST_FAIL.get(line["model"])
    return (line["status"], line["seam"]) == ("fail" if seam else "pass", seam)


def fault_in(line, digests):
    """What is wrong with a line even if its processes were killed. `digests` are a calm run's."""
    if line["status"] not in ("pass", "fail", "error"):
        return "has a status that it cannot have"
    if line["status"] != "pass" and not line["reason"]:
        return "gives no reason"
    if line["model"] in MUST_FAIL:
        scored = line["status"] == "pass" or line["reward"] not in (None, 0)
        return "passed or scored, though it must fail" if scored else None
    if line["status"] != "pass":
        return None
    calls = [{"name": call["tool"], "arguments": call["arguments"]} for call in line["calls"]]
    if calls != solution(int(line["task"])):
        return "passed with other calls than its task's"
    if (line["reward"], line["state_digest"]) != (1, digests[line["task"]]):
        return "passed with another reward or state than its task's"
    return None
