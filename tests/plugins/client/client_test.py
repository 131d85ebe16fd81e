"""The provider `client` on a small client, and what the checklist says of its faults."""

import base64
import json
import re
from pathlib import Path

import kit

BOXY = str(Path(__file__).resolve().with_name("boxy"))
ENTRY = {
    "create": [BOXY, "new", "{name}"],
    "exec": [BOXY, "run", "{name}", "{argv}"],
    "upload": [BOXY, "put", "{name}", "{source}", "{target}"],
    "destroy": [BOXY, "rm", "{name}"],
}


class Client(kit.Project):
    def write(self, faults="", tables="", **keys):
        entry = {key: value for key, value in (ENTRY | keys).items() if value is not None}
        lines = "\n".join(f"{key} = {json.dumps(value)}" for key, value in entry.items())
        (self.folder / "matrix.toml").write_text(
            '[matrix]\nproviders = ["boxy"]\nharnesses = ["reference"]\n'
            f'environments = ["workplace"]\n[provider.boxy]\nplugin = "client"\n{lines}\n'
            + (f'env.FAULTS = "{faults} only-in-tests"\n' if faults else "")
            + tables
        )

    def check(self, only="*", status=0):
        argv = ["check", "provider", "boxy", "--matrix", "matrix.toml", "--json", "--only", only]
        lines = kit.parse_lines(self.wfcore(*argv, status=status).stdout)
        self.items = {line["id"]: line for line in lines}
        return [line["id"] for line in lines if line["status"] not in ("pass", "skip")]

    def test_it_passes_the_checklist_without_streams(self):
        self.write("buffers", streams=False)
        self.assertEqual(self.check(), [])
        self.assertIn("by calls", self.items["link.start"]["reason"])
        self.assertEqual(self.items["exec.stdin"]["code"], "declared-lacking")
        self.assertEqual(self.items["workflow.episode"]["status"], "pass")
        self.assertEqual(list((self.folder / "boxes").iterdir()), [])

    def test_an_episode_runs_on_streams_with_shell_text_and_no_upload(self):
        self.write(exec=[BOXY, "run", "{name}", "sh", "-c", "{command}"], upload=None)
        self.assertEqual(self.check("exec.odd-*"), [])
        self.wfcore("run", "matrix.toml")

    def test_sandboxes_that_share_tmp_keep_wfcores_files_in_their_own_folder(self):
        logging = ["sh", "-c", 'echo "$4" >>targets; exec "$0" "$@"', *ENTRY["upload"]]
        self.write("buffers", streams=False, scratch="/tmp/{name}", upload=logging)
        self.wfcore("run", "matrix.toml")
        for target in (self.folder / "targets").read_text().split():
            self.assertRegex(target, r"^/tmp/wf-\w+/wf-")

    def test_a_harnesss_secret_is_in_no_argument(self):
        logging = ["sh", "-c", 'echo "$*" >>arguments; exec "$0" "$@"', *ENTRY["exec"]]
        harness = f"""
            [harness.reference]
            plugin = "command"
            folder = "{kit.SOURCE}/tests/doubles/agent"
            argv = ["sh", "-c", 'test ${{#KEY}} = 20 && exec python3 "$0/agent.py"', "{{folder}}"]
            env.KEY = "canary-4f1c9b7e2d8a6"
        """
        self.write("buffers", harness, streams=False, exec=logging)
        self.wfcore("run", "matrix.toml")
        pieces = re.findall(
            r"wfcore-piece-(.*)-wfcore-end", (self.folder / "arguments").read_text()
        )
        sent = b"".join(map(base64.b64decode, pieces))
        self.assertIn(b"HTTP/1.1 200", sent)
        self.assertNotIn(b"canary", sent)

    def test_an_exec_without_input_is_one_failure_and_the_episode_names_it(self):
        self.write("buffers")
        self.assertEqual(self.check(status=1), ["exec.stdin"])
        self.assertIn("no_input", self.items["exec.stdin"]["fix"])
        self.assertIn("`cat` gave exit status 0", self.items["exec.stdin"]["reason"])
        self.assertEqual(self.items["workflow.episode"]["code"], "blocked")
        self.wfcore("run", "matrix.toml", "--out", "run", status=1)
        self.assertIn("no_input", kit.results(self.folder / "run")[0]["fix"])

    def test_a_service_that_is_down_is_one_error(self):
        self.write("down")
        self.assertEqual(self.check(status=3), ["lifecycle.create"])
        self.assertIn(
            "exit status 69: the service is down", self.items["lifecycle.create"]["reason"]
        )

    def test_a_cut_connection_is_caught(self):
        self.env["WFCORE_LONG_CALL_SECONDS"] = "5"
        self.write("cuts")
        self.assertEqual(self.check("link.long-lived", status=1), ["link.long-lived"])
        self.assertIn("declare max_call_seconds", self.items["link.long-lived"]["fix"])
        self.assertIn("exit status 137", self.items["link.long-lived"]["reason"])

    def test_the_hosts_files_are_caught(self):
        self.write("shows-etc shows-secret")
        failed = self.check("isolation.*", status=1)
        self.assertEqual(failed, ["isolation.host-etc", "isolation.mounted-secrets"])
        self.assertIn("/run/secrets/account/token", self.items[failed[1]]["reason"])

    def test_both_line_break_items_give_one_fix_and_the_error_output(self):
        self.write("one-line")
        self.assertEqual(len(self.check("declared.line-breaks-*", status=1)), 2)
        for item in self.items.values():
            self.assertEqual(item["fix"], "declare line_breaks = []")
            self.assertRegex(item["reason"], "exit status 1.*line breaks are not allowed")

    def test_a_shortcoming_is_expected_and_must_be_an_item(self):
        declared = '[provider.boxy.constraints.shortcomings]\n"isolation.host-{}" = "it is shared"'
        self.write("shows-etc", declared.format("etc"))
        self.check("isolation.host-etc")
        self.assertEqual(self.items["isolation.host-etc"]["status"], "xfail")
        self.write("", declared.format("etc"))
        self.check("isolation.host-etc", status=1)
        self.assertEqual(self.items["isolation.host-etc"]["status"], "xpass")
        self.write("", declared.format("ect"))
        said = self.wfcore("check", "provider", "boxy", "--matrix", "matrix.toml", status=2).stderr
        self.assertIn("did you mean 'isolation.host-etc'", said)

    def test_only_a_list_excuses_a_destroy_that_fails(self):
        self.write("strict")
        self.assertEqual(self.check("lifecycle.*", status=1), ["lifecycle.destroy-twice"])
        self.write("strict", list=[BOXY, "ls"])
        self.assertEqual(self.check("lifecycle.*"), [])

    def test_a_bad_entry_is_named_with_its_line(self):
        for keys, message in [
            ({"exec": [BOXY, "{name}"]}, "matrix.toml:8: .*'exec' must use {argv} or {command}"),
            ({"exec": [BOXY, "{name}", "x {argv}"]}, ":8: .*an item of its own"),
            ({"create": [BOXY, "{nmae}"]}, ":7: .*unknown placeholder {nmae}"),
            ({"destroy": []}, ":10: .*must begin with a program"),
            ({"upload": None, "streams": False}, ":10: .*'upload' is needed"),
            ({"workspace": "here"}, ":11: .*absolute path"),
        ]:
            self.write(**keys)
            self.assertRegex(self.wfcore("plan", "matrix.toml", status=2).stderr, message)
        self.write(create=["no-such-client", "{name}"])
        ran = self.wfcore("run", "matrix.toml", status=3)
        self.assertIn("no-such-client", ran.stdout + ran.stderr)


if __name__ == "__main__":
    kit.main()
