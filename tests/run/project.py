"""Writes matrices and runs them, for this folder's tests."""

import subprocess
import time

import kit

DOUBLES = ("--plugins-dir", kit.BUILD / "test-plugins/doubles")
AGENT = kit.SOURCE / "tests/doubles/agent"
HARBOR = "[environment.harbor]\npath = 'tasks'\ntasks = 'all'\nuse_images = false\n"
REWARD = "#!/bin/bash\necho {} > /logs/verifier/reward.txt\n"


def agent(name, folder=AGENT):
    """The table of a harness that has MCP and no shell."""
    argv = ["python3", "{folder}/agent.py"]
    return f"[harness.{name}]\nplugin = 'command'\nfolder = '{folder}'\nargv = {argv}\n"


class Project(kit.Project):
    runs = 0

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return file

    def matrix(self, tables="", provider="bubblewrap", harness="reference", env="workplace"):
        """Each list is names with spaces between them."""
        lists = {"providers": provider, "harnesses": harness, "environments": env}
        head = "".join(f"{key} = {names.split()}\n" for key, names in lists.items())
        self.write("m.toml", f"[matrix]\n{head}{tables}")

    def harbor_task(self, name, solved=True):
        self.write(f"tasks/{name}/task.toml", "[environment]\nnetwork_mode = 'no-network'\n")
        self.write(f"tasks/{name}/instruction.md", "Do nothing.\n")
        self.write(f"tasks/{name}/environment/Dockerfile", "FROM debian:12\nWORKDIR /app\n")
        self.write(f"tasks/{name}/tests/test.sh", REWARD.format(1))
        if solved:
            self.write(f"tasks/{name}/solution/solve.sh", "#!/bin/bash\ntrue\n")

    def command(self, *options):
        """`run` into a new folder, which is then self.out."""
        self.runs += 1
        self.out = self.folder / f"run{self.runs}"
        return [kit.WFCORE, "run", "m.toml", "--out", self.out, *options]

    def run_matrix(self, *options, status=0, under=()):
        return self.execute(*under, *self.command(*options), status=status)

    def resume(self, *options, status=0):
        return self.wfcore("run", "m.toml", "--out", self.out, "--resume", *options, status=status)

    def start(self, *options):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        argv = self.command(*options)
        run = self.enterContext(subprocess.Popen(argv, cwd=self.folder, env=self.env, **pipes))
        self.addCleanup(run.terminate)
        return run

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def statuses(self):
        return {line["status"] for line in kit.results(self.out)}
