"""What becomes of secret settings in --resume and diff. release/ holds a run that wfcore 0.1.0
stored, with its secrets in full; of its evidence only two files are kept."""

import json
import shutil
from pathlib import Path

import kit

RELEASE = Path(__file__).with_name("release")
START = (
    "[matrix]\nproviders = ['bubblewrap']\nharnesses = ['agent']\nenvironments = ['workplace']\n"
)
AGENT = f"""[harness.agent]
plugin = "command"
folder = "{kit.SOURCE}/tests/doubles/agent"
argv = ["python3", "{{folder}}/agent.py"]
"""


class Settings(kit.Project):
    def setUp(self):
        super().setUp()
        self.matrix = self.folder / "matrix.toml"

    def run_into(self, folder, *options, status=0):
        return self.wfcore("run", "matrix.toml", "--out", folder, *options, status=status)

    def drifts(self, old, new):
        return self.wfcore("diff", old, new, status=None).stdout

    def edit(self, old, new):
        self.matrix.write_text(self.matrix.read_text().replace(old, new))

    def test_a_written_value_changes_the_run_and_a_renewed_token_does_not(self):
        self.matrix.write_text(START + AGENT + "env = { PIN = 'x1', KEY = 'Bearer ${RENEWED}' }")
        self.env["RENEWED"] = "the-first-token"
        self.run_into("first")
        self.assertNotIn('"x1"', (self.folder / "first/run.json").read_text())
        self.env["RENEWED"] = "the-second-token"
        self.run_into("first", "--resume")
        self.edit("x1", "x2")
        refused = self.run_into("first", "--resume", status=2).stderr
        self.assertIn('harness.agent.env.PIN was "scrypt:', refused)
        self.run_into("second")
        self.assertIn("env.PIN", self.drifts("first", "second"))
        self.assertNotIn("env.KEY", self.drifts("first", "second"))

    def test_a_run_of_the_release_is_compared_and_not_repeated(self):
        shutil.copytree(RELEASE, self.folder, dirs_exist_ok=True)
        (self.folder / "server").mkdir()
        shutil.copy(RELEASE.with_name("talker.py"), self.folder / "server")
        printed = self.wfcore("report", "run", status=1).stdout
        self.assertIn("giving up on [value of LAST]", printed)
        for report in ["summary.md", "junit.xml", "report.html"]:
            text = (self.folder / "run" / report).read_text()
            self.assertNotIn("old-canary", text, report)
            self.assertNotIn('"x9"', text, report)

        self.run_into("same", status=1)
        self.assertNotRegex(self.drifts("run", "same"), "env\\.|headers")
        self.edit("old-canary-9902", "new-canary-9902")
        self.edit("x9", "x8")
        self.run_into("other", status=1)
        changed = self.drifts("run", "other")
        self.assertIn("env.PIN", changed)
        refused = self.run_into("run", "--resume", status=2).stderr
        self.assertIn("env.PIN", refused)
        self.assertNotRegex(changed + refused, "canary|x9")

        shutil.copy(RELEASE / "matrix.toml", self.matrix)
        self.run_into("run", "--resume", status=1)
        for name in ["run.json", "results.jsonl"]:
            self.assertNotIn("old-canary", (self.folder / "run" / name).read_text())

    def test_ordinary_values_change_no_result(self):
        self.matrix.write_text(START + AGENT)
        self.run_into("plain")
        [plain] = kit.results(self.folder / "plain")
        call = plain["calls"][-1]
        values = ["1", "true", "pass", "workplace", "state_digest", plain["task"], call["tool"]]
        values += call["arguments"].values()
        table = "".join(f'V{index} = """{value}"""\n' for index, value in enumerate(values))
        self.matrix.write_text(START + AGENT + "[harness.agent.env]\n" + table)
        planned = kit.parse_lines(self.wfcore("plan", "matrix.toml", "--json").stdout)
        self.assertEqual(planned[0]["id"], plain["id"])
        self.run_into("with-values")
        [line] = kit.results(self.folder / "with-values")
        for key in ["id", "status", "calls", "state_digest", "reward"]:
            self.assertEqual(line[key], plain[key])

    def test_an_unset_variable_stops_what_needs_it_and_no_install(self):
        self.matrix.write_text(START + AGENT + "env = { KEY = '${NOT_EXPORTED}' }")
        done = self.run_into("harness", status=3)
        self.assertIn("the variable NOT_EXPORTED is not set", done.stdout + done.stderr)
        self.wfcore("install", "matrix.toml")
        service = "[service.s]\nargv = ['sleep', '${NOT_EXPORTED}']\nready_argv = ['true']"
        self.matrix.write_text(START + AGENT + service)
        self.run_into("service", status=3)
        [line] = kit.results(self.folder / "service")
        self.assertEqual(line["code"], "service-down")
        self.assertIn("the variable NOT_EXPORTED is not set", line["reason"])

    def test_sweep_keeps_the_entry_of_another_machine(self):
        self.matrix.write_text(START + AGENT.replace("agent.py", "absent.py"))
        self.run_into("kept", "--keep", status=1)
        [entry] = (self.folder / "state/journal").iterdir()
        stored = json.loads(entry.read_text())
        entry.write_text(json.dumps(stored | {"host": "node-7"}))
        self.assertIn("it was made on node-7", self.wfcore("sweep", status=3).stderr)
        entry.write_text(json.dumps(stored))
        self.assertIn("1 removed", self.wfcore("sweep").stdout)


if __name__ == "__main__":
    kit.main()
