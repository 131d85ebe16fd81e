"""Runs harnesses behind the habits of proxy.py, on the shop of the verdict tests."""

import socket
from pathlib import Path

import kit

HERE = Path(__file__).resolve().parent
VERDICTS = HERE.parent / "verdicts"
APIS = ["openai-chat", "anthropic-messages", "openai-responses"]
REAL = ("reference", "claude-code", "codex")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


class Proxied(kit.Project):
    def write_matrix(self, models, harnesses=("sound",), task="orders", model="", more=""):
        """Each model is a habit of the proxy; a harness is a real one or a habit of the agent."""
        port = free_port()
        text = f"""[matrix]
providers = ["bubblewrap"]
harnesses = {list(harnesses)}
environments = ["shop"]
models = {list(models)}
[environment.shop]
plugin = "mcp"
folder = "{VERDICTS}/server"
command = ["/usr/bin/python3", "-B", "{{folder}}/server.py", "{self.folder}/wiped"]
tasks_file = "{VERDICTS}/tasks.toml"
tasks = ["{task}"]
[service.proxy]
argv = ["/usr/bin/python3", "-B", "{HERE}/proxy.py", "{port}", "{{model_url}}", "{{token}}"]
ready_port = {port}
{more}
"""
        for habit in set(models) - {"scripted"}:
            text += f"""[model.{habit}]
gateway = "proxy"
url = "http://127.0.0.1:{port}/v1"
model = "{habit}"
apis = {APIS}
{model}
"""
        for habit in set(harnesses) - set(REAL):
            text += f"""[harness.{habit}]
plugin = "command"
folder = "{VERDICTS}/agent"
shell_tool = "sh"
argv = ["python3", "-B", "{{folder}}/agent.py", "{habit}"]
"""
        self.matrix = self.folder / "matrix.toml"
        self.matrix.write_text(text)

    def edit_matrix(self, old, new):
        self.assertIn(old, self.matrix.read_text())
        self.matrix.write_text(self.matrix.read_text().replace(old, new))

    def run_matrix(self, *options, status=None):
        """The episodes' lines."""
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        done = self.wfcore("run", self.matrix, "--out", self.out, *options, status=status)
        self.assertIn(done.returncode, (0, 1, 3), done.stderr)
        return [line for line in kit.results(self.out) if line["kind"] == "episode"]

    def check(self, expected, **options):
        """`expected` has, for each habit, (seam, code, words of the reason) or a pass's warning."""
        self.write_matrix(expected, **options)
        lines = {line["model"]: line for line in self.run_matrix("--jobs", "4")}
        for habit, outcome in expected.items():
            line = lines[habit]
            with self.subTest(habit, reason=line["reason"], warnings=line["warnings"]):
                if isinstance(outcome, str):
                    self.assertEqual((line["status"], line["reward"]), ("pass", 1))
                    own = [text for text in line["warnings"] if "gateway" in text]
                    self.assertEqual(len(own), 1 if outcome else 0)
                    self.assertIn(outcome, "".join(own))
                else:
                    self.assert_blamed(line, *outcome)
        return lines

    def assert_blamed(self, line, seam, code, words):
        self.assertEqual((line["seam"], line["code"]), (seam, f"gateway-{code}"))
        self.assertIn(words, line["reason"])
        self.assertEqual(line["culprit"], {"kind": "gateway", "name": "proxy"})
        self.assertEqual((line["status"], line["reward"]), ("fail" if seam else "error", None))
