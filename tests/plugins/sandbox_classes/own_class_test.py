"""The provider sandbox-class, on classes that have Gym's interface and need no Gym."""

import os
import shutil
import signal
from pathlib import Path

import kit

MATRIX = """
[matrix]
providers = ["mine"]
harnesses = ["{harness}"]
environments = ["workplace"]
[harness.quitter]
plugin = "command"
argv = ["false"]
[provider.mine]
plugin = "sandbox-class"
class = "own_classes:{name}"
options = {{root = "{root}"{options}}}
{more}
"""


class OwnClass(kit.Project):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).parent / "own_classes.py", self.folder)
        self.root = self.folder / "boxes"
        self.root.mkdir()

    def matrix(self, name="Boxes", options="", more="", harness="reference"):
        (self.folder / "m.toml").write_text(MATRIX.format(root=self.root, **locals()))

    def episode(self, *options, status):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.wfcore("run", "m.toml", "--out", "out", *options, status=status)
        [line] = kit.results(self.folder / "out")
        return line

    def check_nothing_is_left(self):
        self.assertEqual([*self.root.iterdir(), *self.folder.glob("state/sandbox-classes/*")], [])

    def test_it_passes_an_episode_and_the_lifecycle(self):
        self.matrix(more="constraints = {name_max_length = 19}")
        self.assertEqual(self.episode(status=0)["status"], "pass")
        said = self.wfcore(
            "check", "provider", "mine", "--matrix", "m.toml", "--only", "lifecycle.*"
        )
        self.assertIn("PASS  lifecycle.destroy-elsewhere\n", said.stdout)
        self.check_nothing_is_left()

    def test_a_name_past_19_characters_fails_at_the_sandbox_seam(self):
        for options, more, words in [
            (", service_limit = 19", "", "exceeds 19 characters"),
            ("", "constraints = {name_max_length = 19}", "41 characters; name_max_length is 19"),
        ]:
            with self.subTest(words):
                self.matrix(options=", digits = 32" + options, more=more)
                line = self.episode(status=1)
                self.assertEqual((line["status"], line["seam"]), ("fail", "sandbox"))
                self.assertEqual(line["culprit"], {"kind": "provider", "name": "mine"})
                self.assertIn(words, line["reason"])
                self.check_nothing_is_left()

    def test_a_sandbox_with_a_route_is_refused_unless_that_is_accepted(self):
        self.matrix(options=", network = true")
        self.assertIn("has a route to a network", self.episode(status=1)["reason"])
        self.matrix(options=", network = true", more="network = 'own'")
        self.episode(status=0)
        self.check_nothing_is_left()

    def keep_one(self, name):
        self.matrix(name, harness="quitter")
        self.episode("--keep", status=1)
        [box] = self.root.iterdir()
        return box

    def test_sweep_removes_what_another_process_made(self):
        for name in ("Boxes", "Connectable"):
            with self.subTest(name):
                self.keep_one(name)
                self.assertIn("1 removed", self.execute(kit.WFCORE, "sweep", cwd="/").stdout)
                self.check_nothing_is_left()

    def end_by_hand(self, box):
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if str(box).encode() in (process / "cmdline").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)
            except OSError:
                continue

    def test_sweep_says_what_it_cannot_reach_and_what_to_do(self):
        box = self.keep_one("WithConnection")
        self.addCleanup(self.end_by_hand, box)
        [record] = self.folder.glob("state/sandbox-classes/*")
        said = self.wfcore("sweep", status=3).stderr
        self.assertIn(f"WithConnection cannot find {box.name}", said)
        self.assertIn(f"then delete {record}", said)
        shutil.rmtree(record)
        self.wfcore("sweep")

    def test_sweep_says_so_if_the_class_died_while_it_made_the_sandbox(self):
        self.matrix("Dying")
        self.assertIn("crashed with SIGKILL", self.episode(status=3)["reason"])
        self.assertIn("ended before the class named it", self.wfcore("sweep", status=3).stderr)

    def test_a_close_that_leaves_the_sandbox_is_caught(self):
        if not os.environ.get("WFCORE_ALL_TESTS"):
            return print("left out: it waits 30 s, so it needs WFCORE_ALL_TESTS")
        self.matrix("Leaky")
        self.addCleanup(self.end_by_hand, self.root)
        line = self.episode(status=1)
        self.assertEqual(line["seam"], "cleanup")
        self.assertIn("commands still run in nemo-gym-", line["reason"])

    def test_a_wrong_class_or_option_is_named_with_its_line(self):
        for name, options, words in [
            ("Boxs", "", "m.toml:11: provider mine: own_classes has no class 'Boxs'; did you mean"),
            ("Path", "", "it lacks create, exec, upload_file, close"),
            ("Boxes:more", "", "must be like package.module:Class"),
            ("Boxes", ", digts = 1", "m.toml:12: provider mine: the class refuses 'options'"),
        ]:
            with self.subTest(name):
                self.matrix(name, options)
                self.assertIn(words, self.wfcore("plan", "m.toml", status=2).stderr)


if __name__ == "__main__":
    kit.main()
