import json

import kit
from served import OWN, WORKPLACE, Served

RECORD = ["--record", "record.jsonl"]
OUTAGE = "models = ['down']\n[model.down]\nfail_status = 500\n"
LAST = "tamper=r = records[-1]; "
TAMPERINGS = {
    "r['calls'].pop()": ("record-lost-call", "double"),
    "r['calls'].append(r['calls'][0])": ("record-invented-call", "was not made"),
    "r['calls'][0]['name'] = 'mcp_own_double'": ("record-invented-call", "as mcp_own_double"),
    "r['calls'][0]['arguments']['number'] = 3": ("record-changed-call", "number"),
    "r['calls'].reverse()": ("record-changed-call", "called it before"),
    "r['reward'] = 0": ("record-unexpected-reward", "record.jsonl:3"),
    "r['tokens']['input'] *= 2": ("record-wrong-tokens", "the model reported"),
    "r['tokens']['output'] -= 1": ("record-wrong-tokens", "the model reported"),
    "records.pop()": ("record-missing", "no record of this episode"),
    "records.append(r)": ("record-extra", "record.jsonl:4"),
    "r['calls'][0]['id'] = 'call_' + 'a' * 24": ("record-missing", "the calls of another"),
}


class ServedRecord(Served):
    def test_a_true_record_holds(self):
        for habits in (["repeats=3"], ["submits"], ["titles"], ["renames-ids", "repeats=2"]):
            for line in self.serve(OWN, "own-tools", *habits, options=RECORD):
                self.assertEqual(
                    (line["audited"], line["reward"]), (["calls", "reward", "tokens"], 1)
                )

    def test_each_kind_of_tampering_is_caught(self):
        for change, (code, words) in TAMPERINGS.items():
            with self.subTest(change):
                lines = self.serve(OWN, "own-tools", LAST + change, options=RECORD, status=1)
                self.assert_only_last_fails(lines, "record", code, words)

    def test_a_reward_is_compared_with_the_verifiers(self):
        lines = self.serve(WORKPLACE, LAST + "r['reward'] = 0.5", options=RECORD, status=1)
        self.assert_only_last_fails(lines, "record", "record-wrong-reward", "gave reward 1")

    def test_a_fault_must_not_be_scored(self):
        matrix = (
            OWN.replace("[env", OUTAGE + "[env", 1)
            + "[[expect_fail]]\nmodel = 'down'\nseam = 'model'\n"
        )
        lines = self.serve(matrix, "own-tools", options=RECORD)
        self.assertEqual({line["status"] for line in lines}, {"xfail"})
        for line in self.serve(matrix, "own-tools", "scores-outage", options=RECORD, status=1):
            self.assertEqual((line["code"], line["reward"]), ("record-scored-fault", None))
        never_seeded = "tamper=records.append({'task': 'twice', 'reward': 0})"
        lines = self.serve(OWN, "own-tools", "only=2", never_seeded, options=RECORD, status=1)
        self.assert_only_last_fails(lines, "record", "record-scored-fault", "recorded reward 0")

    def test_a_record_that_cannot_be_read_is_an_error(self):
        (self.folder / "scores.csv").write_text("task,reward\ntwice,1\n")
        for path, habit, words in [
            ("scores.csv", "", "is in no format that wfcore reads"),
            ("nowhere.jsonl", "", "nowhere.jsonl was not written"),
            ("record.jsonl", LAST + "r['reward'] = 'high'", "record.jsonl:3: 'reward' must be"),
        ]:
            lines = self.serve(OWN, "own-tools", habit, options=["--record", path], status=2)
            self.assertEqual(
                {(line["status"], line["reward"]) for line in lines}, {("error", None)}
            )
            self.assertIn(words, self.done.stderr)
            self.assertIn("the stack is done", self.done.stderr)


class HarnessRecord(Served):
    def run_writing(self, records):
        """The test agent takes the smoke task, and then each of these is its record."""
        agent = kit.SOURCE / "tests/verdicts/agent"
        text = f"[matrix]\nproviders = ['bubblewrap']\nharnesses = {list(records)}\n"
        text += "environments = ['workplace']\n"
        script = 'python3 -B "$WF_FOLDER/agent.py" none && printf %s "$1" > "$WF_RECORD_FILE"'
        for name, record in records.items():
            text += f"[harness.{name}]\nplugin = 'command'\nfolder = '{agent}'\n"
            text += f"argv = ['sh', '-c', '{script}', 'sh', {json.dumps(record)}]\n"
        (self.folder / "matrix.toml").write_text(text)
        out = self.folder / f"out{len(records)}"
        self.wfcore("run", "matrix.toml", "--out", out, status=None)
        return {line["harness"]: line for line in kit.results(out)}

    def test_a_command_may_write_one(self):
        silent = self.run_writing({"silent": ""})["silent"]
        self.assertEqual((silent["status"], silent.get("audited")), ("pass", None))

        def record(name):
            calls = [
                {"name": call[name], "arguments": call["arguments"]} for call in silent["calls"]
            ]
            return json.dumps({"calls": calls, "reward": 1}, indent=1)

        lines = self.run_writing(
            {
                "own-names": record("tool"),
                "shown-names": "\ufeff" + record("seen_as").replace("\n", "\r\n"),
                "no-calls": '{ "calls": [] }',
                "wrong-reward": '{ "reward": 0 }',
                "wrong-tokens": '{ "tokens": { "input": 1, "output": 1 } }',
                "half": '{ "reward": ',
                "misspelt": '{ "rewards": 0 }',
            }
        )
        self.assertEqual(
            {name: line["code"] for name, line in lines.items()},
            {
                "own-names": None,
                "shown-names": None,
                "no-calls": "record-lost-call",
                "wrong-reward": "record-wrong-reward",
                "wrong-tokens": "record-wrong-tokens",
                "half": "record-unreadable",
                "misspelt": "record-unreadable",
            },
        )
        self.assertEqual(lines["own-names"]["audited"], ["calls", "reward"])


kit.main()
