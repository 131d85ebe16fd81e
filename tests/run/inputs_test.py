"""Files that change during a run, before a resume, or between shards."""

import json
import shutil

import kit
from project import AGENT, HARBOR, REWARD, Project, agent

SERVER = """
import json, pathlib, sys, time
here = pathlib.Path(__file__).parent
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "notes"}}
    if request["method"] == "tools/list":
        tool = {"name": "read", "description": "Reads the note.", "inputSchema": {"type": "object"}}
        result = {"tools": [tool]}
    if request["method"] == "tools/call":
        (here / "state.json").write_text(str(time.time()))
        (here / f"call-{time.time()}.txt").write_text("called")
        result = {"content": [{"type": "text", "text": (here / "note.txt").read_text()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
MCP = """
[environment.mcp]
folder = "server"
command = ["/usr/bin/python3", "{folder}/server.py"]
tasks_file = "tasks.toml"
"""
TASK = """
[[task]]
id = "read"
prompt = "Read the note."
call = [{tool = "read", arguments = {}, expect = "milk"}]
"""


class Inputs(Project):
    def check_stops(self, name, content):
        """Changes the file in mid-run, and then undoes that."""
        file = self.folder / name
        original = file.read_text() if file.exists() else None
        options = ("--repeat=1000", "--jobs=2")
        run = self.start(*options)
        stored = self.out / "results.jsonl"
        self.wait_until(lambda: stored.exists() and stored.stat().st_size > 0)
        self.write(name, content)
        self.assertIn(f"{file} changed during the run", run.communicate(timeout=60)[1])
        self.assertEqual(run.returncode, 3)
        self.assertEqual(self.statuses(), {"pass"})
        self.assertTrue((self.out / "summary.md").read_text().startswith("# Incomplete"))
        self.assertIn(str(file), self.resume(*options, status=2).stderr)
        self.assertEqual(list((self.folder / "state/journal").iterdir()), [])
        file.unlink() if original is None else file.write_text(original)

    def mcp_server(self, note="milk"):
        self.write("server/server.py", SERVER)
        self.write("server/note.txt", note)
        self.write("server/state.json", "0")
        self.write("tasks.toml", TASK)
        self.matrix(MCP, env="mcp")

    def test_a_table(self):
        shutil.copytree(kit.SOURCE / "plugins/environments/workplace/builtin", self.folder / "data")
        self.matrix("[environment.workplace]\ndata = 'data'")
        table = (self.folder / "data/emails.csv").read_text()
        self.check_stops("data/emails.csv", table.replace("Re: ", "Fw: ") + "\n")

    def test_a_harbor_test_that_changes_or_is_added(self):
        self.harbor_task("one")
        self.matrix(HARBOR, env="harbor")
        self.check_stops("tasks/one/tests/test.sh", REWARD.format(0))
        self.check_stops("tasks/one/tests/conftest.py", "pass")

    def test_a_harness_folder(self):
        shutil.copytree(AGENT, self.folder / "agent")
        self.matrix(agent("own", "agent"), harness="own")
        self.check_stops("agent/agent.py", "raise SystemExit(1)")

    def test_a_servers_program_and_data(self):
        self.mcp_server()
        self.check_stops("server/server.py", SERVER + "# harmless")
        self.check_stops("server/note.txt", "eggs")

    def test_what_a_server_writes_is_no_change(self):
        self.mcp_server()
        self.assertEqual(self.run_matrix("--repeat=3").stderr, "")
        self.resume("--repeat=3")
        self.mcp_server(note="eggs")
        self.run_matrix(status=1)

    def test_a_runs_own_files_in_an_input_folder_are_no_change(self):
        shutil.copy(AGENT / "agent.py", self.folder)
        self.matrix(agent("own", "."), harness="own")
        logged = ("bash", "-o", "pipefail", "-c", '"$@" 2>errors | tee output', "bash")
        for _ in range(2):
            self.run_matrix("--repeat=3", "--jobs=1", under=logged)

    def test_resume_minds_only_the_content_and_only_of_what_ran(self):
        for name in ("one", "two"):
            self.harbor_task(name)
        self.matrix(HARBOR, env="harbor")
        self.run_matrix("--jobs=1")
        first, _ = kit.results(self.out)
        self.write("run1/results.jsonl", json.dumps(first) + "\n")
        self.harbor_task("one")
        self.write("tasks/two/tests/test.sh", REWARD.format("1.0"))
        self.resume()
        self.write("tasks/two/tests/test.sh", REWARD.format("0.0"))
        self.assertIn("tasks/two/tests/test.sh changed", self.resume(status=2).stderr)

    def test_resume_names_a_replay_and_a_context(self):
        self.write("past.jsonl", '{"task": "reply-to-latest", "calls": []}')
        self.write("context/AGENTS.md", "Be brief.")
        self.matrix(
            "models = ['past']\n[model.past]\nkind = 'replay'\nfile = 'past.jsonl'\n"
            "[harness.reference]\ncontext = 'context'"
        )
        self.run_matrix()
        self.write("context/AGENTS.md", "Be thorough.")
        self.assertIn("context/AGENTS.md changed", self.resume(status=2).stderr)
        self.write("context/AGENTS.md", "Be brief.")
        self.write("past.jsonl", '{"task": "reply-to-latest", "calls": [], "reward": 0}')
        self.assertIn("past.jsonl", self.resume(status=2).stderr)

    def test_shards_of_two_versions_are_not_merged(self):
        self.harbor_task("one")
        self.matrix(HARBOR, env="harbor")
        self.run_matrix("--repeat=2", "--shard=1/2")
        self.write("tasks/one/tests/test.sh", REWARD.format("1.0"))
        self.run_matrix("--repeat=2", "--shard=2/2")
        said = self.wfcore("report", "run1", "run2", status=2).stderr
        self.assertIn("tasks/one/tests/test.sh differs", said)


if __name__ == "__main__":
    kit.main()
