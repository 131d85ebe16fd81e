import json
import re

import kit
from proxied import Proxied, free_port


class Running(Proxied):
    def requests(self):
        return (self.folder / "requests.jsonl").read_text()

    def assert_all_pass(self, lines, count):
        self.assertEqual([line["reason"] for line in lines], [None] * count)

    def test_episodes_with_one_prompt_need_no_mark(self):
        self.write_matrix(["dawdles"])
        self.assert_all_pass(self.run_matrix("--repeat", "6", "--jobs", "6", status=0), 6)
        prompts = [line["messages"][0]["content"] for line in kit.parse_lines(self.requests())]
        self.assertEqual((len(prompts), len(set(prompts))), (24, 1))
        self.assertNotIn("[wfcore", self.requests())

    def test_a_gateway_that_waits_for_three_requests_gets_them(self):
        self.write_matrix(["batches"])
        self.assert_all_pass(self.run_matrix("--repeat", "3", "--jobs", "3", status=0), 3)
        self.assertEqual(len(set(re.findall(r"\[wfcore \w+\]", self.requests()))), 2)

    def test_a_cache_is_got_past(self):
        self.write_matrix(["caches"])
        first, second = self.run_matrix("--repeat", "2", "--jobs", "1", status=0)
        self.assertEqual(first["warnings"], [])
        self.assertIn("answered from a cache", second["warnings"][0])

    def test_troubles_come_with_the_last_words(self):
        expected = {
            "refuses": ("model", "refused", "`frobnicate` is not supported"),
            "limits-rate": "served it when it came again",
            "fails-late": ("model", "failed", "answered 500 after the model had answered"),
            "sends-html": ("model", "failed", 'no JSON: "<html>"'),
            "wants-key": (None, "misconfigured", "answered 401"),
            "wrong-token": (
                None,
                "misconfigured",
                "upstream refused POST /v1/chat/completions: 401",
            ),
            "answers-itself": (None, "bypassed", "never asked its upstream"),
        }
        lines = self.check(expected)
        self.assertIn("proxy: rejected a parameter", lines["refuses"]["reason"])
        self.assertIn("proxy: no route for this model", lines["answers-itself"]["reason"])

    def test_one_that_hangs(self):
        self.check(
            {"hangs": ("model", "hung", "without a whole answer")},
            more="[run]\ntimeout_seconds = 6",
        )

    def test_one_that_dies_or_is_never_ready_or_listens_elsewhere(self):
        self.write_matrix(["dies", "plain", "scripted"])
        *proxied, direct = self.run_matrix("--jobs", "1", status=3)
        self.assertEqual(direct["status"], "pass")
        for line in proxied:
            self.assertEqual((line["status"], line["code"]), ("error", "service-down"))
            self.assertIn("proxy: out of memory", line["reason"])

        self.write_matrix(["plain"], more="ready_timeout_seconds = 2")
        port = re.search(r"ready_port = (\d+)", self.matrix.read_text())[1]
        self.edit_matrix(f"ready_port = {port}", f"ready_port = {free_port()}")
        (line,) = self.run_matrix(status=3)
        self.assertRegex(line["reason"], r"was not ready .* my upstream's key is \$\{WF_TOKEN\}")

        self.write_matrix(["plain"])
        port = re.search(r"ready_port = (\d+)", self.matrix.read_text())[1]
        self.edit_matrix(f":{port}/v1", f":{free_port()}/v1")
        self.assert_blamed(self.run_matrix(status=3)[0], None, "unreachable", "cannot be reached")

    def test_a_key_of_its_own_reaches_it_and_no_output(self):
        self.write_matrix(["plain"], model="key_env = 'PROXY_KEY'", more="[run]\nevidence = 'all'")
        self.assertEqual(self.run_matrix(status=3)[0]["code"], "unusable")
        self.env["PROXY_KEY"] = "sk-canary-4f8a1c9e7b"
        self.assert_all_pass(self.run_matrix(status=0), 1)
        for file in filter(lambda path: path.is_file(), self.out.rglob("*")):
            self.assertNotRegex(file.read_text(), "sk-canary|sk-wf-", file)

    def test_it_is_a_matrix_entry_like_any_other(self):
        self.write_matrix(["plain", "drops-tools", "scripted"], more="[run]\nretries = 1")
        self.assertIn("shop/tools/plain/orders", self.wfcore("plan", self.matrix).stdout)
        self.assertFalse((self.folder / "requests.jsonl").exists())
        lines = {line["model"]: line for line in self.run_matrix(status=1)}
        self.assertEqual(len(lines["drops-tools"]["attempts"]), 2)
        self.assertIn("gateway proxy", (self.out / "summary.md").read_text())
        whole = self.out

        kept = [line for line in kit.results(whole) if line["model"] != "plain"]
        (whole / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in kept))
        self.wfcore("run", self.matrix, "--out", whole, "--resume", status=1)
        statuses = {
            line["model"]: line["status"]
            for line in kit.results(whole)
            if line["kind"] == "episode"
        }
        self.assertEqual(statuses, {"plain": "pass", "scripted": "pass", "drops-tools": "fail"})

        shards = [line for one in ("1/2", "2/2") for line in self.run_matrix("--shard", one)]
        self.assertEqual({line["model"]: line["status"] for line in shards}, statuses)

        self.edit_matrix('model = "plain"', 'model = "drops-calls"')
        self.run_matrix(status=1)
        self.assertIn(
            "gave the harness 0 calls", self.wfcore("diff", whole, self.out, status=1).stdout
        )

    def test_a_replay(self):
        call = {"name": "stock", "arguments": {}}
        line = {"task": "orders", "calls": [call], "reward": 0}
        (self.folder / "past.jsonl").write_text(json.dumps(line))
        self.write_matrix(["renames"], model="kind = 'replay'\nfile = 'past.jsonl'")
        (line,) = self.run_matrix(status=0)
        self.assertEqual(([call["tool"] for call in line["calls"]], line["reward"]), (["stock"], 0))

    def test_bad_settings(self):
        for old, new, words in (
            ('gateway = "proxy"', 'gateway = "prxy"', "no [service.prxy]; did you mean 'proxy'"),
            ('gateway = "proxy"', 'gateway = "proxy"\nkind = "live"', "for a scripted or replayed"),
            ('gateway = "proxy"', 'gateway = "proxy"\nrepeats = 2', 'needs kind = "live"'),
            ('gateway = "proxy"', "", "or the key 'gateway'"),
            ('model = "plain"', "", "'model' must give the name"),
            ('url = "http:', 'url = "ftp:', "must be like https://host/v1"),
            ("apis = [", "upstream_apis = ['chat']\napis = [", "not 'chat'"),
        ):
            with self.subTest(words):
                self.write_matrix(["plain"])
                self.edit_matrix(old, new)
                message = self.wfcore("plan", self.matrix, status=2).stderr
                self.assertRegex(message, r"matrix.toml:\d+")
                self.assertIn(words, message)


if __name__ == "__main__":
    kit.main()
