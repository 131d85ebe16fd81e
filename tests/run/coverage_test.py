"""Exit status 3 for what did not run or was not written, and the headlines that say so."""

import json
import shutil
from xml.etree import ElementTree

import kit
import tomllib
from project import DOUBLES, HARBOR, Project, agent

ON_CLI = "exposures = ['cli']\n" + agent("no-shell")
ON_BOTH = "exposures = ['tools', 'cli']\n" + agent("no-shell")
REPLAY = "models = ['past']\n[model.past]\nkind = 'replay'\nfile = 'past.jsonl'\n"
FIRST = "reply-to-latest"


class Coverage(Project):
    def replay(self, tool, tables=""):
        call = {"name": tool, "arguments": {"query": "x"}}
        self.write("past.jsonl", json.dumps({"task": FIRST, "calls": [call]}))
        self.matrix(REPLAY + tables)

    def test_a_named_harness_without_an_episode(self):
        self.matrix(ON_CLI, harness="reference no-shell")
        gap = "harness no-shell (no-shell) ran in no episode"
        self.assertIn(gap, self.run_matrix(status=3).stdout)
        self.assertIn(gap, self.wfcore("report", self.out, status=3).stdout)
        error = ElementTree.parse(self.out / "junit.xml").find(".//testcase/error")
        self.assertEqual(error.get("message"), gap)
        self.assertIn("harness no-shell (no-shell) would run", self.wfcore("plan", "m.toml").stderr)

    def test_the_matrix_may_excuse_it(self):
        for excuse in ["optional = true", "[[exclude]]\nharness = 'no-shell'"]:
            self.matrix(ON_CLI + excuse, harness="reference no-shell")
            self.run_matrix()

    def test_the_options_may_leave_it_out(self):
        self.matrix(
            ON_CLI + "[family.own]\nharnesses = ['reference']", harness="reference no-shell"
        )
        self.run_matrix("--family=own")
        self.run_matrix("--only=*/reference/*")
        self.run_matrix("--only=*/cli/*", status=3)
        self.matrix(ON_BOTH, harness="reference no-shell")
        self.run_matrix("--only=*/cli/*")

    def test_shards_and_their_merge(self):
        for tables, statuses in [(ON_BOTH, (0, 0)), (ON_CLI, (0, 3))]:
            self.matrix(tables, harness="reference no-shell")
            shards = []
            for index, status in enumerate(statuses, 1):
                self.run_matrix(f"--shard={index}/2", status=status)
                shards.append(self.out)
            self.wfcore("report", *shards, f"--out=all{self.runs}", status=max(statuses))

    def test_a_merge_finds_what_each_shard_left_to_another(self):
        self.matrix(ON_BOTH, harness="reference no-shell")
        self.run_matrix("--shard=1/2")
        self.run_matrix("--shard=2/2")
        # As on a machine where the harness could not run the episode that the first shard has.
        lines = kit.results(self.folder / "run1")
        for line in lines:
            if line["harness"] == "no-shell":
                line |= {"status": "skip", "code": "missing-feature", "seconds": None}
        self.write("run1/results.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        self.assertIn("harness no-shell", self.wfcore("report", "run1", "run2", status=3).stdout)

    def test_every_headline_says_that_a_replay_matched_one_task(self):
        self.replay("email_search_emails", "[environment.workplace]\ntasks = 'all'")
        out = self.run_matrix(status=3).stdout
        for headline in [
            out.splitlines()[-1],
            self.wfcore("report", self.out, status=3).stdout.splitlines()[-1],
            (self.out / "summary.md").read_text().splitlines()[0],
            ElementTree.parse(self.out / "junit.xml").getroot().get("name"),
            (self.out / "report.html").read_text(),
        ]:
            self.assertIn("ran 1 of 12 tasks", headline)

    def test_a_replay_whose_calls_name_no_tool(self):
        self.replay("email_search_emails")
        self.run_matrix()
        self.replay("mcp__workplace__email_search_emails")
        self.run_matrix(status=3)
        self.assertEqual(kit.results(self.out)[0]["code"], "unknown-tools")

    def test_harbor_tasks_that_are_skipped(self):
        self.harbor_task("solved")
        self.harbor_task("unsolved", solved=False)
        self.matrix(HARBOR, env="harbor")
        self.assertIn("task unsolved of harbor", self.run_matrix(status=3).stdout)
        for excuse in ["optional = true", "[[exclude]]\ntask = 'unsolved'"]:
            self.matrix(HARBOR + excuse, env="harbor")
            self.assertIn("ran 1 of 2 tasks", self.run_matrix().stdout)

    def test_an_optional_provider_excuses_the_harness_that_needs_it(self):
        tables = (
            "[provider.faulty-box]\nfaults = ['unusable']\noptional = true\n"
            "[[exclude]]\nprovider = 'bubblewrap'\nharness = 'agent'\n" + agent("agent")
        )
        self.matrix(tables, provider="bubblewrap faulty-box", harness="reference agent")
        self.run_matrix(*DOUBLES)

    def test_the_nightly_providers_without_containers(self):
        nightly = tomllib.loads((kit.SOURCE / "matrices/nightly.toml").read_text())
        self.matrix(provider=" ".join(nightly["matrix"]["providers"]).replace("*", ""))
        (self.folder / "bin").mkdir()
        for program in ("bwrap", "sh"):
            (self.folder / "bin" / program).symlink_to(shutil.which(program))
        self.env["PATH"] = str(self.folder / "bin")  # so that no other provider finds its client
        out = self.run_matrix(status=3).stdout
        self.assertIn("pass", self.statuses())
        for provider in ("apptainer", "docker", "podman"):
            self.assertIn(f"provider {provider} (unusable)", out)

    def test_diff_when_a_pass_is_no_longer_run(self):
        self.write("needed", "")
        self.matrix("[environment.toy]\nfault = 'needs-file'\noptional = true", env="workplace toy")
        self.run_matrix(*DOUBLES)
        (self.folder / "needed").unlink()
        self.run_matrix(*DOUBLES)
        self.assertIn("1 newly skipped", self.wfcore("diff", "run1", "run2", status=3).stdout)
        self.wfcore("diff", "run2", "run2")
        self.matrix("[[exclude]]\nenvironment = 'toy'", env="workplace toy")
        self.run_matrix(*DOUBLES)
        self.wfcore("diff", "run1", "run3", status=3)
        self.write("run3/results.jsonl", "")
        self.assertIn("did not finish", self.wfcore("diff", "run1", "run3", status=3).stderr)

    def test_output_that_cannot_be_written(self):
        self.matrix()
        full = ("sh", "-c", 'exec "$@" >/dev/full', "sh")
        said = self.run_matrix(under=full, status=3).stderr
        self.assertIn("cannot write to standard output", said)
        self.assertEqual(self.statuses(), {"pass"})
        for words in (["plan", "m.toml", "--json"], ["report", self.out], ["schema", "run"]):
            self.execute(*full, kit.WFCORE, *words, status=3)
        (self.out / "junit.xml").unlink()
        (self.out / "junit.xml").mkdir()
        self.assertIn("junit.xml was not written", self.resume(status=3).stderr)


if __name__ == "__main__":
    kit.main()
