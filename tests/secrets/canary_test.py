"""Plants a different canary wherever a user can put a secret, and looks for each everywhere."""

import base64
import json
import re
import secrets
import shutil
import socket
import urllib.parse
from pathlib import Path

import kit

HERE = Path(__file__).parent
MATRIX = """
[matrix]
providers = ["locked-box", "locked-out"]
harnesses = ["agent", "quitter"]
environments = ["stdio", "http", "harbor", "unserved"]
models = ["scripted", "live"]
checks = ["provider/locked-out/lifecycle.destroy-unknown"]
[run]
evidence = "all"

[provider.locked-box]
accepts = "login"
login = "${{LOGIN}}"
labels = {{ team = "{provider_labels}" }}
variables = {{ REMOTE = "ssh://me:{provider_variables}@builder" }}
token_variable = "PROVIDER_HOST"
[provider.locked-out]
plugin = "locked-box"
accepts = "login"
login = "{wrong_login}"
[provider.docker]
variables = {{ UNUSED = "{unused_provider}" }}

[harness.agent]
plugin = "command"
folder = "agent"
argv = ["python3", "{{folder}}/talker.py", "agent", "--key=${{AGENT_ARGUMENT}}"]
files = {{ "config.json" = '{{"key": "{{env.FILED}}"}}' }}
shell_tool = "sh"
[harness.agent.env]
PLAIN = "{agent_plain}"
API_KEY = '{agent_odd} "a/b+c" \\é'
FILLED = "{{home}}/{agent_filled}"
FILED = "${{AGENT_FILE}}"
LAST = "Bearer ${{AGENT_HOST}}"
[harness.quitter]
plugin = "command"
folder = "agent"
argv = ["python3", "{{folder}}/talker.py", "fail"]
env = {{ LAST = "{quitter}" }}
[harness.unused]
plugin = "command"
env = {{ UNUSED = "{unused_harness}" }}

[environment.stdio]
plugin = "mcp"
folder = "agent"
command = ["/usr/bin/python3", "{{folder}}/talker.py", "stdio", "${{SERVER_ARGUMENT}}"]
env = {{ SERVER_TOKEN = "{server_plain}", LAST = "${{SERVER_HOST}}" }}
pass_env = ["PASSED"]
tasks_file = "tasks.toml"
[environment.http]
plugin = "mcp"
url = "http://127.0.0.1:{port}/mcp?api_key={url_plain}&more=${{URL_HOST}}"
headers = {{ Authorization = "Bearer {header_plain}", X-More = "${{HEADER_HOST}}" }}
tasks_file = "tasks.toml"
[environment.harbor]
path = "tasks"
use_images = false
variables = {{ GIVEN = "{task_plain}", FETCHED = "${{TASK_HOST}}", UNUSED = "{task_unused}" }}
[environment.unserved]
plugin = "workplace"
[environment.unused]
plugin = "mcp"
headers = {{ Unused = "{unused_header}" }}

[service.server]
argv = ["python3", "agent/talker.py", "http", "{port}", "${{SERVICE_ARGUMENT}}"]
env = {{ PLAIN = "{service_plain}", LAST = "${{SERVICE_HOST}}" }}
ready_port = {port}
environments = ["http"]
[service.broken]
argv = ["python3", "agent/talker.py", "fail"]
env = {{ LAST = "{broken_service}" }}
ready_argv = ["false"]
environments = ["unserved"]

[model.live]
kind = "live"
url = "http://127.0.0.1:{port}/v1"
model = "m"
apis = ["gemini"]
key_env = "MODEL_KEY"
"""
LINKS_MATRIX = """
[matrix]
providers = ["bubblewrap"]
harnesses = ["agent"]
environments = ["harbor"]
[run]
evidence = "all"
[environment.harbor]
path = "tasks"
use_images = false
variables = { GIVEN = "a", FETCHED = "b" }
[harness.agent]
plugin = "command"
folder = "agent"
argv = ["python3", "{folder}/talker.py", "agent"]
shell_tool = "sh"
constraints = { instructions_file = "AGENTS.md", skills_dir = "skills" }
"""
HOST_VARIABLES = ["LOGIN", "PROVIDER_HOST", "AGENT_ARGUMENT", "AGENT_FILE", "AGENT_HOST"]
HOST_VARIABLES += ["SERVER_ARGUMENT", "SERVER_HOST", "PASSED", "URL_HOST", "HEADER_HOST"]
HOST_VARIABLES += ["TASK_HOST", "SERVICE_ARGUMENT", "SERVICE_HOST", "MODEL_KEY", "INHERITED_TOKEN"]
FOR_THE_AGENT = {"agent_plain", "agent_odd", "agent_filled"}
FOR_THE_AGENT |= {"AGENT_ARGUMENT", "AGENT_FILE", "AGENT_HOST"}
FOR_THE_TASK = {"task_plain", "TASK_HOST"}
FOR_THE_SERVICE = {"url_plain", "URL_HOST", "header_plain", "HEADER_HOST", "service_plain"}
FOR_THE_SERVICE |= {"SERVICE_HOST", "SERVICE_ARGUMENT"}


class Canaries(dict):
    def __missing__(self, place):
        return self.setdefault(place, "k7" + secrets.token_hex(9))

    def found_in(self, text):
        """The places of those of which `text`, or its base64, has 10 letters in a row."""
        texts = [text, urllib.parse.unquote(text)]
        for word in re.findall(r"[A-Za-z0-9+/]{16,}", text):
            for start in range(4):
                whole = word[start:][: (len(word) - start) // 4 * 4]
                texts.append(base64.b64decode(whole).decode("latin-1"))
        text = "\n".join(texts)
        return {
            place
            for place, canary in self.items()
            if any(canary[at : at + 10] in text for at in range(len(canary) - 9))
        }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Secrets(kit.Project):
    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def setUp(self):
        super().setUp()
        self.canaries = Canaries()
        self.printed = ""
        (self.folder / "agent").mkdir()
        shutil.copy(HERE / "talker.py", self.folder / "agent")
        shutil.copy(HERE.parent / "doubles/agent/agent.py", self.folder / "agent")
        self.write("login", self.canaries["LOGIN"])
        self.write(
            "tasks.toml",
            '[[task]]\nid = "t"\nprompt = "Ask."\n[[task.call]]\ntool = "tell"\nexpect = "told"\n',
        )
        self.write(
            "tasks/sum/task.toml",
            "[environment]\nnetwork_mode = 'no-network'\nenv = {A = '${GIVEN}'}\n"
            "[solution.env]\nB = '${FETCHED}'\n[verifier.env]\nB = '${FETCHED}'\n",
        )
        self.write("tasks/sum/instruction.md", "Print the variables.")
        self.write("tasks/sum/environment/Dockerfile", "FROM debian:12\nWORKDIR /app\n")
        self.write("tasks/sum/solution/solve.sh", "#!/bin/sh\necho $A $B\n")
        self.write(
            "tasks/sum/tests/test.sh", "#!/bin/sh\nenv\necho 1 > /logs/verifier/reward.txt\n"
        )

    def wfcore(self, *arguments, status=0):
        done = super().wfcore(
            "--plugins-dir", kit.BUILD / "test-plugins/secrets", *arguments, status=status
        )
        self.printed += done.stdout + done.stderr
        return done

    def assert_outputs_are_clean(self, *folders):
        self.assertEqual(self.canaries.found_in(self.printed), set(), self.printed)
        files = [file for name in folders for file in (self.folder / name).rglob("*")]
        for file in filter(Path.is_file, files):
            # "seen:" is the test's own channel; see assert_sandbox_had().
            text = re.sub(r"(?m)^seen:.*", "", file.read_text(errors="replace"))
            self.assertEqual(self.canaries.found_in(text), set(), file)
            if file.suffix == ".json":
                json.loads(file.read_text())

    def assert_sandbox_had(self, line, expected):
        seen = (self.folder / "run" / line["evidence"] / "harness.stdout").read_text()
        self.assertEqual(self.canaries.found_in(seen[::-1]), expected, line["id"])

    def test_settings_and_variables(self):
        port = free_port()
        self.write("matrix.toml", MATRIX.replace("{port}", str(port)).format_map(self.canaries))
        self.env |= {name: self.canaries[name] for name in HOST_VARIABLES}

        self.wfcore("plan", "matrix.toml", "--json", status=None)
        self.wfcore("run", "matrix.toml", "--out", "run", "--keep", status=None)
        lines = {line["id"]: line for line in kit.results(self.folder / "run")}
        for environment, more in [
            ("stdio/tools/scripted/t", set()),
            ("http/tools/scripted/t", set()),
            ("harbor/shell/scripted/sum", FOR_THE_TASK),
        ]:
            line = lines["locked-box/agent/" + environment]
            self.assertEqual(line["status"], "pass", line)
            self.assert_sandbox_had(line, FOR_THE_AGENT | more)
        failed = lines["locked-box/quitter/stdio/tools/scripted/t"]
        self.assertIn("[value of LAST]", failed["reason"])
        self.assertIn("login is wrong", lines["locked-out/agent/stdio/tools/scripted/t"]["reason"])
        down = [line for line in lines.values() if line["code"] == "service-down"]
        self.assertEqual(down[0]["culprit"], {"kind": "service", "name": "broken"})
        received = self.canaries.found_in((self.folder / "received").read_text())
        self.assertEqual(FOR_THE_SERVICE - received, set())
        self.assertNotIn("MODEL_KEY", received)
        self.assertIn(
            "${SERVICE_HOST}", (self.folder / "run/services/server/service.log").read_text()
        )

        self.wfcore("report", "run", status=None)
        self.wfcore("diff", "run", "run", "--json", status=None)
        self.assertTrue(any((self.folder / "state/journal").iterdir()))
        self.assert_outputs_are_clean("run", "state")

        # From another shell, and with the matrix gone.
        (self.folder / "matrix.toml").unlink()
        self.env = {key: value for key, value in self.env.items() if key not in HOST_VARIABLES}
        swept = self.wfcore("sweep", status=3)
        self.assertIn("login is wrong", swept.stderr)
        self.assertIn("removed " + failed["sandbox_name"], swept.stdout)
        self.assert_outputs_are_clean("state")

    def test_host_files_behind_links(self):
        def private(place):
            self.write(f"private/{place}/file", self.canaries[place])
            return self.folder / "private" / place / "file"

        def link(name, target):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).symlink_to(target)

        def run(more="", status=None):
            self.write("matrix.toml", LINKS_MATRIX + more)
            shutil.rmtree(self.folder / "run", ignore_errors=True)
            self.wfcore("run", "matrix.toml", "--out", "run", status=status)
            self.assert_outputs_are_clean("run", "state")
            ran = kit.results(self.folder / "run") if (self.folder / "run").exists() else []
            for line in ran:
                if line["evidence"]:
                    self.assert_sandbox_had(line, set())
            return [line["status"] for line in ran]

        self.write("agent/.env", self.canaries["dotenv"])
        link("agent/absolute", private("folder_absolute"))
        link("agent/relative", Path("..") / private("folder_relative").relative_to(self.folder))
        link("agent/folder", private("folder_folder").parent)
        link("agent/chained", "absolute")
        self.assertEqual(run(status=0), ["pass"])

        self.write("context/AGENTS.md", "Be brief.")
        link("context/skills/linked/SKILL.md", private("skill"))
        run("context = 'context'")
        link("context/AGENTS.md", private("instructions"))
        run("context = 'context'")

        shutil.copytree(self.folder / "tasks", self.folder / "sound")
        for name in ["instruction.md", "environment/data", "solution/data", "tests/data"]:
            self.write("tasks/sum/environment/Dockerfile", "FROM debian:12\nCOPY . /app\n")
            link(f"tasks/sum/{name}", private(name.replace("/", "_")))
            run()
            shutil.rmtree(self.folder / "tasks")
            shutil.copytree(self.folder / "sound", self.folder / "tasks")

    def test_mistakes_are_not_quoted(self):
        start = "[matrix]\nproviders = ['bubblewrap']\nharnesses = '*'\nenvironments = '*'\n"
        for table in [
            "[harness.command]\nenv = {{ KEY = '{beside_a_number}', PORT = 1 }}",
            "[harness.command]\nenv = ['KEY={in_a_list}']",
            "[environment.mcp]\nheaders = 'Authorization: {in_a_string}'",
            "[provider.locked-box]\nlogin = ['{typed}']",
            "[service.a]\nenv = {{ KEY = {unquoted} }}",
        ]:
            self.write("matrix.toml", start + table.format_map(self.canaries))
            self.assertIn("matrix.toml:6", self.wfcore("plan", "matrix.toml", status=2).stderr)
        self.assert_outputs_are_clean()


if __name__ == "__main__":
    kit.main()
