"""Runs habits of the test agent against the test server."""

from pathlib import Path

import kit

HERE = Path(__file__).resolve().parent


class Shop(kit.Project):
    def shop(self, task, more=""):
        return f"""plugin = "mcp"
folder = "{HERE}/server"
command = ["/usr/bin/python3", "-B", "{{folder}}/server.py", "{self.folder}/wiped"]
tasks_file = "{HERE}/{"late" if task == "late" else "tasks"}.toml"
tasks = ["{task}"]
{more}"""

    def run_habits(self, habits, environment, harness="", matrix="", tables=""):
        """Each habit's result line."""
        text = f"[matrix]\nproviders = ['bubblewrap']\nharnesses = {list(habits)}\n"
        text += f"environments = ['shop']\n{matrix}\n[environment.shop]\n{environment}\n{tables}\n"
        for habit in habits:
            text += f"""[harness.{habit}]
plugin = "command"
folder = "{HERE}/agent"
shell_tool = "sh"
argv = ["python3", "-B", "{{folder}}/agent.py", "{habit}"]
{harness}
"""
        (self.folder / "matrix.toml").write_text(text)
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        done = self.wfcore("run", "matrix.toml", "--out", self.out, status=None)
        self.assertIn(done.returncode, (0, 1, 3), done.stderr)
        return {line["harness"]: line for line in kit.results(self.out)}

    def check(self, expected, *arguments, **options):
        """`expected` has, for each habit, (seam, code, words of the reason) or a pass's warning."""
        lines = self.run_habits(expected, *arguments, **options)
        for habit, outcome in expected.items():
            line = lines[habit]
            with self.subTest(habit, reason=line["reason"], warnings=line["warnings"]):
                if isinstance(outcome, str):
                    self.assertEqual(line["status"], "pass")
                    self.assertEqual(len(line["warnings"]), 1 if outcome else 0)
                    self.assertIn(outcome, "".join(line["warnings"]))
                else:
                    self.assertEqual((line["seam"], line["code"]), outcome[:2])
                    self.assertIn(outcome[2], line["reason"])
                    self.assertEqual(line["culprit"], {"kind": "harness", "name": habit})
                    self.assertEqual((line["status"], line["reward"]), ("fail", None))
        return lines
