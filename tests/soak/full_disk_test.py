"""A disk that fills, under each of a run's folders and at each moment."""

import shutil
import signal
import tempfile
import unittest

import rig

EPISODES = 36
MATRIX = """
[matrix]
providers = ["bubblewrap"]
harnesses = ["reference"]
environments = ["workplace"]
exposures = ["tools", "cli", "api_search"]
{more}
[environment.workplace]
tasks = "all"
"""


class FullDisk(unittest.TestCase):
    def setUp(self):
        self.project = rig.Project(tempfile.mkdtemp(prefix="wfcore-test-"))
        self.addCleanup(shutil.rmtree, self.project.path)
        self.out = self.project.path / "results/run"
        self.matrix()

    def matrix(self, more=""):
        (self.project.path / "matrix.toml").write_text(MATRIX.format(more=more))

    def disk(self, path, *options):
        disk = rig.Disk(path, *options)
        self.addCleanup(disk.remove)
        return disk

    def start(self, *options):
        return self.project.start("run", "matrix.toml", "--out", self.out, "--jobs", 2, *options)

    def run_to_end(self, *options):
        return rig.finish(self.start(*options))

    def fill_in_mid_run(self, disk):
        """Leaves no room, not even that which the episodes under way will give back."""
        run = self.start()
        self.assertTrue(rig.wait_until(lambda: len(rig.results(self.out)) >= 2))
        run.send_signal(signal.SIGSTOP)
        disk.pin_files()
        disk.fill()
        run.send_signal(signal.SIGCONT)
        self.assertTrue(
            rig.wait_until(lambda: disk.pin_files() or disk.fill() or run.poll() is not None)
        )
        return rig.finish(run)

    def check_ended(self, ran, disk):
        """Returns how many results it has."""
        self.assertEqual(ran.returncode, 3, ran.stdout + ran.stderr)
        self.assertIn(str(disk.path), ran.stderr)
        self.assertRegex(ran.stderr, "is full|No space left on device")
        statuses = [line["status"] for line in rig.results(self.out)]
        self.assertEqual(statuses, ["pass"] * len(statuses))
        self.assertEqual([file for file in self.project.leftovers() if "filler" not in file], [])
        return len(statuses)

    def check_resumes(self, disk, episodes=EPISODES):
        kept = rig.results(self.out)
        disk.free()
        ran = self.run_to_end("--resume")
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        lines = rig.results(self.out)
        self.assertEqual(lines[: len(kept)], kept)
        self.assertEqual([line["status"] for line in lines], ["pass"] * episodes)
        self.assertEqual(len({line["id"] for line in lines}), episodes)
        self.assertTrue((self.out / "report.html").exists())
        self.assertEqual(self.project.leftovers() + list(self.out.rglob(".*")), [])

    def check_each_moment(self, path):
        """Out of files and of bytes at the start, then in mid-run, then at a resume."""
        disk = self.disk(path, "size=16m,nr_inodes=500")
        for fill in (disk.fill_with_files, disk.fill):
            fill()
            self.assertEqual(self.check_ended(self.run_to_end("--resume"), disk), 0)
            disk.free()
        shutil.rmtree(self.out, ignore_errors=True)
        ran = self.fill_in_mid_run(disk)
        self.assertLess(self.check_ended(ran, disk), EPISODES)
        self.assertIn(f"--out {self.out} --resume", ran.stderr)
        kept = rig.results(self.out)
        disk.fill()
        self.check_ended(self.run_to_end("--resume"), disk)
        self.assertEqual(rig.results(self.out), kept)
        self.check_resumes(disk)

    def test_results(self):
        self.check_each_moment(self.out.parent)

    def test_journal(self):
        self.check_each_moment(self.project.state)

    def test_sandboxes(self):
        self.check_each_moment(self.project.tmp)

    def test_sandboxes_in_a_folder_that_a_setting_names(self):
        disk = self.disk(self.project.path / "boxes")
        self.matrix(f"[provider.bubblewrap]\nroot = '{disk.path}/root'")
        disk.fill()
        self.assertEqual(self.check_ended(self.run_to_end(), disk), 0)

    def test_each_step_of_an_episode_is_the_one_that_does_not_fit(self):
        disk = self.disk(self.project.tmp)
        for pages in range(40):
            disk.free()
            disk.fill(leaving=pages * 4096)
            ran = self.run_to_end("--resume", "--only", "*/cli/*/delete-email")
            if ran.returncode == 0:
                break
            self.assertEqual(self.check_ended(ran, disk), 0)
        self.assertGreater(pages, 0)
        self.assertEqual([line["status"] for line in rig.results(self.out)], ["pass"])

    def test_a_harness_that_fails_for_want_of_room_is_not_blamed(self):
        """It says nothing of the cause, and the room is back once its sandbox is gone."""
        disk = self.disk(self.project.tmp)
        self.matrix(
            "[harness.reference]\nplugin = 'command'\n"
            "argv = ['sh', '-c', 'head -c 32M /dev/zero >large 2>&-']"
        )
        self.assertEqual(self.check_ended(self.run_to_end("--only", "*/tools/*"), disk), 0)

    def test_evidence(self):
        disk = self.disk(self.out.parent)
        self.matrix("[run]\nevidence = 'all'")
        disk.fill(leaving=300_000)
        self.assertLess(self.check_ended(self.run_to_end(), disk), EPISODES)
        self.check_resumes(disk)
        for line in rig.results(self.out):
            self.assertTrue((self.out / line["evidence"] / "result.json").exists())

    def test_reports(self):
        disk = self.disk(self.out.parent)
        disk.fill(leaving=80_000)
        self.assertEqual(self.check_ended(self.run_to_end(), disk), EPISODES)
        self.check_resumes(disk)

    def test_check_items(self):
        disk = self.disk(self.project.tmp)
        self.matrix("checks = ['provider/bubblewrap']")
        disk.fill()
        self.assertEqual(self.check_ended(self.run_to_end("--only", "provider/*/exec*"), disk), 0)


rig.enter_namespaces()
unittest.main()
