"""One harness for each kind of fault, and one for each harmless habit that resembles it."""

import json

import kit
from shop import Shop

DELIVERY, CALL = "tool-delivery", "tool-call"


class Kinds(Shop):
    def test_tools_on_every_turn(self):
        expected = {
            "sound": "",
            "makes-strict": "",
            "drops-format": "'format' of 'day' in order",
            "drops-description": (DELIVERY, "tool-damaged", "its description"),
            "drops-required-parameter": (DELIVERY, "tool-damaged", "required parameter 'item'"),
            "flattens-nested": (DELIVERY, "tool-damaged", "'address.town'"),
            "retypes-late": (DELIVERY, "schema-forbids-call", "in turn 3"),
            "adds-root-any-of": (DELIVERY, "tools-refused", "anyOf"),
            "withdraws-one": (DELIVERY, "tools-withdrawn", "turn 3: order"),
            "withdraws-all": (DELIVERY, "tools-withdrawn", "turn 2"),
        }
        lines = self.check(expected, self.shop("orders"))
        evidence = self.out / lines["flattens-nested"]["evidence"] / "tools.json"
        order = json.loads(evidence.read_text())["offered"][0]
        self.assertIn("town", str(order["schema"]))
        self.assertNotIn("town", str(order["shown_differently"][0]["schema"]))

    def test_history(self):
        expected = {
            "renumbers-ids": "",
            "asks-for-titles": "",
            "compacts": "",
            "compacts-with-tools": "",
            "compacts-by-itself": "",
            "prunes-old-result": "shortened 1 earlier call",
            "forgets-all": (CALL, "history-lost", "without the model's last reply"),
            "forgets-first-turn": (CALL, "history-lost", "turn 3 lacked 1 earlier call"),
            "loses-summary": (CALL, "history-lost", "without the model's last reply"),
            "drops-last-result": (CALL, "history-refused", "refused the history"),
            "rewrites-old-result": (CALL, "history-changed", 'first "42", and later "7"'),
            "rewrites-old-call": (CALL, "history-changed", 'arrived as "pears"'),
            "drops-prompt": ("model", "prompt-dropped", "turn 3"),
        }
        self.check(expected, self.shop("orders"))

    def test_values(self):
        both = (
            "order (called as s_order) changed on the way: 'count' was sent as 9007199254740993 "
            "and arrived as 9007199254740992.0; 'item' was sent as \"red  apples\""
        )
        expected = {
            "wraps": "",
            "prefers-structured": "",
            "negates-number": (CALL, "result-lost", '"-42"'),
            "extends-number": (CALL, "result-lost", '"42.5"'),
            "keeps-tail": (CALL, "result-lost", "log"),
            "mangles-arguments": (CALL, "arguments-changed", both),
            "calls-more": (CALL, "extra-call", "wipe"),
        }
        self.check(expected, self.shop("orders"))
        self.assertFalse((self.folder / "wiped").exists(), "an unasked call reached the server")

    def test_past_a_declared_limit_an_end_must_remain(self):
        expected = {"keeps-tail": "cut a result", "spills": (CALL, "result-replaced", "log")}
        self.check(expected, self.shop("orders"), "constraints = {max_result_bytes = 100}")

    def test_blocks(self):
        expected = {
            "sound": "",
            "drops-image": (CALL, "content-lost", "the image (image/png)"),
            "image-as-text": (CALL, "content-lost", "the image"),
            "drops-resource": (CALL, "content-lost", "the resource doc://m"),
            "prefers-structured": (CALL, "content-lost", "only its structured content"),
        }
        self.check(expected, self.shop("blocks"))
        declared = "constraints = {unsupported_content = ['image']}"
        self.check({"drops-image": "as it declares"}, self.shop("blocks"), declared)

    def test_a_slow_tool_and_a_late_one(self):
        self.check({"impatient": (CALL, "call-abandoned", "gave up on slow")}, self.shop("slow"))
        expected = {"sound": "", "lists-once": (DELIVERY, "tool-change-missed", "secret")}
        self.check(expected, self.shop("late"))

    def test_a_start_that_fails_is_not_blamed_on_the_model_url(self):
        expected = {
            "crashes": ("model", "crashed-at-start", "No module named yaml"),
            "hasty": ("model", "mcp-start-failed", "its MCP server"),
        }
        lines = self.check(expected, self.shop("orders", "mcp_initialize_delay_ms = 2000"))
        self.assertNotIn("model URL", "".join(line["fix"] for line in lines.values()))

    def test_a_shell_step_proves_that_it_ran(self):
        task = self.folder / "task"
        for name, content in {
            "task.toml": "[environment]\nallow_internet = false\n",
            "instruction.md": "Make the file.",
            "environment/Dockerfile": "FROM debian:12\n",
            "solution/solve.sh": "#!/bin/sh\ntouch /tmp/there\n",
            "tests/test.sh": "#!/bin/sh\ntest -e /tmp/there && echo 1 >/logs/verifier/reward.txt\n",
        }.items():
            (task / name).parent.mkdir(parents=True, exist_ok=True)
            (task / name).write_text(content)
        expected = {
            "sound": "",
            "denies-shell": (CALL, "command-not-run", "needs approval"),
            "echoes-shell": (CALL, "command-not-run", "never ran"),
        }
        self.check(expected, f"plugin = 'harbor'\npath = '{task}'\nuse_images = false")

    def test_instructions_must_reach_the_model(self):
        (self.folder / "context").mkdir()
        (self.folder / "context/AGENTS.md").write_text("Count in dozens.")
        self.check({"sound": ""}, self.shop("orders"), "context = 'context'")
        unread = "context = 'context'\nconstraints = {instructions_file = 'RULES.md'}"
        expected = {"sound": ("model", "instructions-lost", "turn 1")}
        self.check(expected, self.shop("orders"), unread)


if __name__ == "__main__":
    kit.main()
