"""Several servers in one episode, and both transports towards the harness."""

import json

import kit
from mcp_project import HERE, Project, stand_in, task

# One's name begins the other's, and their tools are the same in all but the answer.
TWINS = {"a": stand_in(env={"WHO": "A"}), "a 2": stand_in(env={"WHO": "B"})}
BOTH = task(
    "{ server = 'a 2', tool = 'echo', expect = 'B says' }",
    "{ server = 'a', tool = 'echo', expect = 'A says' }",
)
STDIO = "mcp_transport = 'stdio'\n"
BY_STDIO = f"[harness.by-stdio]\nplugin = 'reference'\n{STDIO}"
SETTINGS = "tasks_file = 't.toml'\n[run]\nevidence = 'all'\n"


def agent(name, *arguments, plugin="command", more=STDIO, script="stdio_agent.py"):
    argv = ["python3", "{folder}/" + script, *arguments]
    return f"[harness.{name}]\nplugin = '{plugin}'\nfolder = '{HERE}/client'\nargv = {argv}\n{more}"


class Several(Project):
    def setUp(self):
        super().setUp()
        self.write("t.toml", BOTH)

    def outcomes(self, status=0):
        self.run_matrix(status=status)
        return {line["harness"]: line for line in kit.results(self.out)}

    def test_each_call_reaches_its_server_by_either_transport(self):
        tables = [
            BY_STDIO,
            agent("by-file"),
            agent("joined", "{mcp_command}"),
            agent("declared", more="constraints = { mcp = ['stdio'] }\n"),
            agent("by-acp", "acp", plugin="acp", more=""),
        ]
        names = "reference by-stdio by-file joined declared by-acp"
        self.config(TWINS | {"empty": stand_in("no-tools")}, SETTINGS + "".join(tables), "", names)
        outcomes = self.outcomes()
        self.assertEqual(sorted(outcomes), sorted(names.split()))
        for name, result in outcomes.items():
            self.assertEqual([call["server"] for call in result["calls"]], ["a_2", "a"], name)
            transport = self.evidence(result, "tools.json")["mcp_transport"]
            self.assertEqual(transport, "http" if name == "reference" else "stdio")
        seen_as = [call["seen_as"] for call in outcomes["by-stdio"]["calls"]]
        self.assertEqual(seen_as, ["mcp__a_2__echo", "mcp__a__echo"])
        self.assertEqual(outcomes["by-stdio"]["warnings"], [])
        self.assertIn("instructions of the server a_2", " ".join(outcomes["by-file"]["warnings"]))

    def test_the_other_exposures(self):
        self.config(TWINS, SETTINGS + BY_STDIO, "exposures = ['cli', 'api_search']", "by-stdio")
        self.run_matrix()
        seen_as = sorted(line["calls"][0]["seen_as"] for line in kit.results(self.out))
        self.assertEqual(seen_as, ["POST /apps/a_2-mcp/echo", "a_2-mcp echo"])

    def test_a_harness_that_drops_or_confuses_a_server_fails(self):
        tables = agent("forgets") + "env = { FORGETS = 'a_2' }\n"
        tables += agent("mixes") + "env = { MIXES_UP = '1' }\n"
        tables += agent("no-url", "acp", plugin="acp", more="mcp_transport = 'http'\n")
        self.config(TWINS, SETTINGS + tables, "", "forgets mixes no-url")
        outcomes = self.outcomes(status=1)
        self.assertIn("never those of a_2", outcomes["forgets"]["reason"])
        self.assertEqual(outcomes["mixes"]["seam"], "tool-call")
        self.assertIn("mcpCapabilities.http", outcomes["no-url"]["reason"])

    def test_the_checklist_finds_both(self):
        tables = agent("sound") + agent("mixes") + "env = { MIXES_UP = '1' }\n"
        both = "constraints = { mcp = ['http', 'stdio'] }\n"
        tables += agent("http-only", more=both, script="agent.py").replace(
            f"{HERE}/client", f"{kit.SOURCE}/tests/doubles/agent"
        )
        self.config(TWINS, tables)
        names = ("reference", "sound", "mixes", "http-only")
        only = ("--only", "tools.s[te]*")
        done = self.wfcore(
            "check", "harness", *names, "--matrix", "m.toml", "--json", *only, status=1
        )
        statuses = {
            f"{line['name']}/{line['id']}": line["status"] for line in kit.parse_lines(done.stdout)
        }
        failed = {"mixes/tools.several-servers", "http-only/tools.stdio"}
        self.assertEqual(len(statuses), 8)
        self.assertEqual(statuses, {id: "fail" if id in failed else "pass" for id in statuses})

    def test_one_server_changes_its_tools(self):
        rich = {"command": "/usr/bin/python3", "args": [str(HERE / "rich_server.py")]}
        late = "{ server = 'two', tool = 'late', expect = 'did late' }"
        self.write("t.toml", task("{ server = 'two', tool = 'load' }", late))
        self.config({"one": rich, "two": rich}, SETTINGS + BY_STDIO, "", "reference by-stdio")
        for result in self.outcomes().values():
            self.assertEqual(result["calls"][1]["seen_as"], "mcp__two__late")

    def test_the_plan_counts_them_together(self):
        servers = {who: stand_in(env={"WHO": who, "TOOLS": "70"}) for who in "xy"}
        self.config(servers, "servers = ['x']")
        self.assertIn("1 planned", self.plan())
        self.config(servers)
        self.assertIn("too-many-tools", self.plan())

    def test_a_call_must_say_which_server(self):
        self.config(TWINS, SETTINGS)
        for call, cause in {
            "tool = 'echo'": "the servers a, a_2 each have a tool 'echo'; add server",
            "tool = 'echo', server = 'a_3'": "there is no server 'a_3'",
            "tool = 'ecko', server = 'a'": "the servers have no tool 'ecko'",
        }.items():
            self.write("t.toml", task(f"{{ {call}, expect = 'x' }}"))
            self.assertIn(f"t.toml:5: {cause}", self.plan(status=2))

    def test_a_transport_that_the_harness_lacks_is_a_skip(self):
        self.config(TWINS, BY_STDIO + "constraints = { mcp = ['http'] }", "", "by-stdio")
        self.assertIn("mcp-transport", self.plan())

    def test_odd_lines_on_stdio(self):
        self.config(TWINS, SETTINGS + agent("raw", script="raw_lines.py"), "", "raw")
        result = self.outcomes(status=1)["raw"]
        lines = kit.parse_lines((self.out / result["evidence"] / "harness.stdout").read_text())
        answers = {line["id"]: json.dumps(line["result"]) for line in lines if "result" in line}
        self.assertIn("2026-07-28", answers[0])
        self.assertIn("the model did not make it", answers[1])
        self.assertEqual(answers[2], "{}")
        codes = [line["error"]["code"] for line in lines if "error" in line]
        self.assertEqual(codes, [-32700, -32600])


if __name__ == "__main__":
    kit.main()
