"""Serves a matrix to the test stack."""

import json
import shutil
from pathlib import Path

import kit

HERE = Path(__file__).resolve().parent
STACK = ["/usr/bin/python3", "-B", HERE / "stack.py"]
WORKPLACE = "[matrix]\nenvironments = ['workplace']\n[environment.workplace]\ntasks = 'all'\n"
OWN = """[matrix]
environments = ['own-tasks']
[environment.own-tasks]
tasks_file = 'tasks.jsonl'
tasks = 'all'
"""
OWN_TASKS = [
    {"id": "shell", "prompt": "Count to 3.", "solution": [{"command": "seq 3"}]},
    {"id": "talk", "prompt": "Say hello.", "answer": "Hello."},
    {
        "id": "twice",
        "prompt": "Double 2, and then 4.",
        "solution": [{"name": "double", "arguments": {"number": number}} for number in (2, 4)],
    },
]


def write_lines(file, lines):
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))


class Served(kit.Project):
    def setUp(self):
        super().setUp()
        write_lines(self.folder / "tasks.jsonl", OWN_TASKS)

    def counter(self, count):
        """Tasks whose second calls are equal, and have different results."""
        (self.folder / "server").mkdir()
        shutil.copy(HERE / "counter.py", self.folder / "server")
        (self.folder / "tasks.toml").write_text(
            "".join(
                f"""[[task]]
id = "add-{number}"
prompt = "Add {number}"
call = [{{tool = "add", arguments = {{number = {number}}}}},
        {{tool = "total", arguments = {{}}, expect = "is {number} "}}]
"""
                for number in range(1, count + 1)
            )
        )
        return """[matrix]
environments = ['mcp']
[environment.mcp]
folder = 'server'
command = ['/usr/bin/python3', '-B', '{folder}/counter.py']
tasks_file = 'tasks.toml'
tasks = 'all'
"""

    def serve(self, matrix, *habits, options=(), status=0, command=STACK):
        """The result lines. What wfcore printed is in self.done."""
        (self.folder / "matrix.toml").write_text(matrix)
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        arguments = ["serve", "matrix.toml", "--out", self.out, *options, "--", *command, *habits]
        self.done = self.wfcore(*arguments, status=status)
        return kit.results(self.out) if (self.out / "results.jsonl").exists() else []

    def assert_only_last_fails(self, lines, seam, code, words=""):
        self.assertEqual({line["status"] for line in lines[:-1]}, {"pass"}, self.done.stdout)
        last = lines[-1]
        self.assertEqual((last["status"], last["seam"], last["code"]), ("fail", seam, code), last)
        self.assertIn(words, last["reason"])
        self.assertEqual(last["culprit"], {"kind": "harness", "name": "stack"})
