"""The `config` file: each client's syntax, its secrets, and mistakes in it."""

import json

import kit
from mcp_project import Project, stand_in, task


class Syntax(Project):
    def started(self, name, text, settings=""):
        """How the server was started. It writes that to the file `note`."""
        self.write(name, text.replace("PYTHON", "/usr/bin/python3"))
        self.env |= {"SET": "from-host", "OTHER": "stays out"}
        self.environment(f"config = '{name}'\nenv = {{ NOTE = '{self.folder}/note' }}\n{settings}")
        self.plan()
        return json.loads((self.folder / "note").read_text())

    def test_claude(self):
        arguments = ["${SET}", "${UNSET:-a b}", "${SET:-no}", "$SET", "${OWN}", "${local}", "//x"]
        entry = stand_in(*arguments, type="stdio", env={"OWN": "${CLAUDE_PROJECT_DIR:-.}/x"})
        start = self.started(".mcp.json", json.dumps({"mcpServers": {"a": entry}}))
        filled = ["from-host", "a b", "from-host", "$SET", "${OWN}", "${local}", "//x"]
        self.assertEqual(start["args"], filled)
        self.assertEqual(start["cwd"], str(self.folder))
        self.assertEqual(start["env"]["OWN"], f"{self.folder}/x")
        self.assertEqual(start["env"]["PATH"], self.env["PATH"])
        self.assertNotIn("OTHER", start["env"])

    def test_cursor(self):
        arguments = [
            "${workspaceFolderBasename}${/}${pathSeparator}",
            "${userHome}",
            "${env:UNSET}",
        ]
        entry = {"command": "PYTHON ${workspaceFolder}/echo_server.py", "args": arguments}
        servers = {"a": entry, "off": {"command": "no-such-program", "disabled": True}}
        start = self.started(".cursor/mcp.json", json.dumps({"mcpServers": servers}))
        self.assertEqual(start["args"], [self.folder.name + "//", self.env["HOME"], ""])

    def test_vs_code(self):
        self.write(
            "sub/.env", "# c\r\nexport A = 1 # c\r\nB='x # y'\nC=\"l\\nm\"\nD=file\nE=gone\n"
        )
        text = """\ufeff// Servers.
        {"inputs": [{"id": "one", "default": "1"}, {"id": "two", "password": true},],
         "servers": { /* only "this", */ "a": {
            "command": "PYTHON", "cwd": "sub", "envFile": "${workspaceFolder}/sub/.env",
            "args": ["../echo_server.py", "${input:one}${input:two}", "~/x", 8, "\\",]/*", ],
            "env": {"D": "${env:SET}", "E": null, "F": 5}, "dev": {"watch": "*"}, // c
         },},} // the end""".replace("\n", "\r\n")
        start = self.started(".vscode/mcp.json", text, "inputs = { two = '${SET}' }")
        self.assertEqual(start["args"], ["1from-host", self.env["HOME"] + "/x", "8", '",]/*'])
        self.assertEqual(start["cwd"], f"{self.folder}/sub")
        values = [start["env"].get(name) for name in "ABCDEF"]
        self.assertEqual(values, ["1", "x # y", "l\nm", "from-host", None, "5"])

    def test_no_secret_is_stored_or_shown(self):
        secrets = [f"{word}-c4n4ry-{n}" for n, word in enumerate("abcdefgh")]
        self.env["HOSTS"] = secrets[0]
        self.write("keys", f"FILED={secrets[1]}")
        arguments = [
            *("${env:HOSTS}", "${input:i}", "--api-key", secrets[2], f"--token={secrets[3]}"),
            *(
                f"postgres://me:{secrets[4]}@db/x",
                "--header",
                f"Authorization: Bearer {secrets[5]}",
            ),
        ]
        self.write("t.toml", task("{ tool = 'echo', expect = '${HOSTS}' }"))
        settings = (
            f"tasks_file = 't.toml'\ninputs = {{ i = '{secrets[7]}' }}\n[run]\nevidence='all'"
        )
        self.config({"a": stand_in(*arguments, env={"ANY": secrets[6]}, envFile="keys")}, settings)
        self.assert_nowhere(self.run_matrix(), "c4n4ry")
        # This one fails while planning, and repeats its arguments.
        self.config({"a": {"command": "echo", "args": arguments}}, settings)
        done = self.run_matrix(status=3)
        self.assertIn("[value of --api-key]", done.stdout + done.stderr)
        self.assert_nowhere(done, "c4n4ry")


class Mistakes(Project):
    def test_a_bad_file_is_refused_with_its_line(self):
        self.environment("config = 'mcp.json'")
        many = {f"s{n}": {"command": "x"} for n in range(65)}
        for text, cause in {
            "": "1: the file is empty",
            "[]": "1: there is no server under `mcpServers` or `servers`",
            '{\n"mcpServers": {\n"a" {}}}': "3: not valid JSON",
            "{\n/* open": "2: this comment has no end",
            '{\n"servers": []}': "2: `servers` must be an object",
            '{"servers": {\n"a": 1}}': '2: the server "a" must be an object',
            '{"servers": {\n"a": {}}}': '2: the server "a" needs `command` or `url`',
            '{"servers": {"a": {"command": "x",\n"args": "y"}}}': '2: the server "a": `args` must',
            '{"servers": {"a": {\n\n"type": "ws"}}}': '3: the server "a": `type` must be',
            '{"servers": {"a": {"url": "http://u:hunter2@h"}}}': '1: the server "a": `url` must',
            '{"servers": {"a": {"disabled": true}}}': "1: every server is disabled",
            '{"servers": {"a.b": {"command": "x"},\n"a b": {}}}': '2: the server "a b" needs',
            json.dumps({"servers": many}): '1: the server "s64" is one more than the limit',
        }.items():
            self.write("mcp.json", text)
            said = self.plan(status=2)
            self.assertIn(f"mcp.json:{cause}", said)
            self.assertNotIn("hunter2", said)

    def test_what_the_host_lacks_makes_it_unusable(self):
        for entry, cause in [
            (stand_in("${UNSET}"), "the variable UNSET is not set"),
            (stand_in("${input:key}"), 'the input "key" has no value'),
            (stand_in(envFile="none"), "/none does not exist"),
            ({"command": "no-such-program"}, "no-such-program is not on PATH"),
            ({"command": "false"}, "the MCP server bad ended with status 1"),
        ]:
            self.config({"bad": entry} | {f"good{n}": stand_in() for n in range(5)})
            self.assertIn(cause, self.plan(status=3))
            self.config({"good": stand_in(), "bad": entry}, "servers = ['good']")
            self.plan()

    def test_bad_settings(self):
        for settings, cause in {
            "servers = ['god']": "no server 'god'; did you mean 'good'?",
            "url = 'http://127.0.0.1:1'": "set either",
            "server = 'x'": "`server` goes with `url` or `command`",
        }.items():
            self.config({"good": stand_in()}, settings)
            self.assertIn(cause, self.plan(status=2))


if __name__ == "__main__":
    kit.main()
