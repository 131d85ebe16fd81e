import json

import kit
from served import write_lines

MATRIX = """[matrix]
providers = ['bubblewrap']
harnesses = ['reference']
environments = ['{}']
models = ['past']
[model.past]
kind = 'replay'
file = '{}'
[run]
evidence = 'all'
"""


def trajectory(prompt, calls, answer="It is done."):
    steps = [{"source": "user", "message": f"You are an agent.\n\n{prompt}\n\nBegin."}]
    for number, (name, arguments) in enumerate(calls):
        call = {"tool_call_id": f"c{number}", "function_name": name, "arguments": arguments}
        steps.append({"source": "agent", "message": "", "tool_calls": [call]})
    steps.append({"source": "agent", "message": answer})
    return {"schema_version": "ATIF-v1.8", "agent": {"name": "a", "version": "1"}, "steps": steps}


class Replays(kit.Project):
    def replay(self, file, environment="workplace", table="", status=0):
        (self.folder / "m.toml").write_text(MATRIX.format(environment, file) + table)
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        self.done = self.wfcore("run", "m.toml", "--out", self.out, status=status)
        return kit.results(self.out) if self.out.exists() else []

    def last_text(self, line):
        conversation = self.out / line["evidence"] / "conversation.json"
        return json.loads(conversation.read_text())["messages"][-1]["text"]

    def smoke_task(self):
        """Its result, and what the user says in it."""
        text = MATRIX.format("workplace", "").replace("['past']", "['scripted']")
        (self.folder / "m.toml").write_text(text.replace("kind = 'replay'\nfile = ''", ""))
        self.wfcore("run", "m.toml", "--out", "scripted")
        [line] = kit.results(self.folder / "scripted")
        talk = json.loads(
            (self.folder / "scripted" / line["evidence"] / "conversation.json").read_text()
        )
        return line, next(one["text"] for one in talk["messages"] if one["role"] == "user")

    def test_each_format_gives_the_calls_the_answer_and_the_reward(self):
        scripted, prompt = self.smoke_task()
        calls = [(f"mcp__work__{call['tool']}", call["arguments"]) for call in scripted["calls"]]
        output = [
            {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            for name, arguments in calls
        ]
        output.append({"role": "assistant", "content": [{"text": "It is done."}]})
        rollout = {"responses_create_params": {"input": prompt}, "response": {"output": output}}
        other = rollout | {"responses_create_params": {"input": "Another task."}, "reward": 0}
        masked = rollout | {"response": {"output": []}, "reward": 1, "mask_sample": True}
        write_lines(self.folder / "rollouts.jsonl", [other, masked, rollout | {"reward": 1}])
        own = [{"name": call["tool"], "arguments": call["arguments"]} for call in scripted["calls"]]
        line = {"task": scripted["task"], "calls": own, "answer": "It is done."}
        line |= {"tokens": 7, "prompt": [], "row": "a"}  # Other keys are the user's own.
        write_lines(self.folder / "own.jsonl", [line])
        with_reading = [("Read", {"file_path": "notes"}), *calls]
        (self.folder / "atif.json").write_text(
            json.dumps(trajectory(prompt, with_reading), indent=2)
        )
        for file in ("rollouts.jsonl", "own.jsonl", "atif.json"):
            with self.subTest(file):
                [line] = self.replay(file)
                self.assertEqual(line["state_digest"], scripted["state_digest"])
                self.assertEqual(self.last_text(line), "It is done.")
        write_lines(self.folder / "rollouts.jsonl", [rollout | {"reward": 0}])
        self.assertEqual(
            self.replay("rollouts.jsonl", status=1)[0]["code"], "replay-reward-differs"
        )
        write_lines(self.folder / "rollouts.jsonl", [rollout, rollout | {"reward": "1"}])
        self.replay("rollouts.jsonl", status=2)
        self.assertIn("rollouts.jsonl:2: 'reward' must be a number", self.done.stderr)

    def test_a_harbor_job_replays_its_shell_and_its_written_files(self):
        task = self.folder / "tasks/greet"
        trial = self.folder / "job/greet__1"
        calls = [
            ("Write", {"file_path": "notes/it's.txt", "content": "$HOME `x`\n"}),
            ("exec_command", {"cmd": "cp *.txt ../greeting", "workdir": "notes"}),
        ]
        result = {"task_name": "org/greet", "task_checksum": "0", "task_id": {"path": "x/greet"}}
        for path, text in {
            task / "instruction.md": "Write a greeting.",
            task / "task.toml": "",
            task / "environment/Dockerfile": "FROM debian\n",
            task / "tests/test.sh": "grep -cxF '$HOME `x`' greeting > /logs/verifier/reward.txt",
            trial / "agent/trajectory.json": json.dumps(trajectory("Write a greeting.", calls)),
            trial / "result.json": json.dumps(result | {"verifier_result": {"rewards": {"r": 1}}}),
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        table = "[environment.harbor]\npath = 'tasks'\nuse_images = false\nassume_offline = true\n"
        self.assertEqual(self.replay("job", "harbor", table)[0]["reward"], 1)
        edited = trajectory("Write a greeting.", [("Edit", {"file_path": "greeting"})])
        (trial / "agent/trajectory.json").write_text(json.dumps(edited))
        self.assertEqual(self.replay("job", "harbor", table, 3)[0]["code"], "unplayable-recording")


kit.main()
