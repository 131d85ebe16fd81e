"""Whom a failure is blamed on: the plugin whose call it was, or the machine."""

import os
import signal
import time
from pathlib import Path

import kit
from project import DOUBLES, Project

HOST = {"kind": "host", "name": "host"}


def family_of(process):
    """The process and its descendants."""
    found = [process]
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        for child in listing.read_text().split():
            found += family_of(int(child))
    return found


class Culprits(Project):
    def check_blamed(self, status, code, culprit):
        line = kit.results(self.out)[-1]
        self.assertEqual((line["status"], line["code"], line["culprit"]), (status, code, culprit))
        self.assertIsNone(line["reward"])
        self.assertTrue(line["fix"])

    def with_tmpdir(self, option):
        """A command's prefix, which mounts a file system with this option as TMPDIR."""
        unshare = ("unshare", "--map-root-user", "--mount")
        if self.execute(*unshare, "true", status=None).returncode != 0:
            self.skipTest("needs user and mount namespaces")
        (self.folder / "tmp").mkdir(exist_ok=True)
        self.env["TMPDIR"] = str(self.folder / "tmp")
        return (*unshare, "sh", "-c", f'mount -t tmpfs -o {option} tmp tmp && exec "$@"', "sh")

    def test_a_crash_is_blamed_on_the_plugin_whose_call_it_was(self):
        self.matrix("[environment.mine]\nplugin = 'toy'\nfault = 'call-crashes'", env="mine")
        self.run_matrix(*DOUBLES, status=3)
        self.check_blamed("error", "plugin-crashed", {"kind": "environment", "name": "mine"})
        self.matrix("[provider.box]\nplugin = 'faulty-box'\nfaults = ['crashes']", provider="box")
        self.run_matrix(*DOUBLES, status=3)
        self.check_blamed("error", "plugin-crashed", {"kind": "provider", "name": "box"})
        self.assertIn("### provider box: error", (self.out / "summary.md").read_text())

    def test_check_items_and_parity(self):
        tables = "checks = ['environment']\n[environment.toy]\nfault = 'unstable-state'"
        self.matrix(tables, env="toy")
        self.run_matrix(*DOUBLES, "--repeat=2", status=1)
        toy = {"kind": "environment", "name": "toy"}
        self.check_blamed("fail", "endings-differ", toy)
        check = ("check", "environment", "toy", "--matrix=m.toml", "--json")
        printed = kit.parse_lines(self.wfcore(*DOUBLES, *check, status=1).stdout)
        stored = [line for line in kit.results(self.out) if line["kind"] == "check"]
        for items in (printed, stored):
            item = next(item for item in items if item["status"] == "fail")
            self.assertEqual((item["code"], item["culprit"]), (item["id"].split("/")[-1], toy))

    def test_a_missing_tmpdir(self):
        self.matrix()
        self.env["TMPDIR"] = str(self.folder / "absent")
        self.run_matrix(status=3)
        self.check_blamed("error", "tmpdir-unusable", HOST)
        (self.folder / "absent").mkdir()
        self.resume()

    def test_a_read_only_tmpdir(self):
        self.matrix()
        self.run_matrix(under=self.with_tmpdir("ro"), status=3)
        self.check_blamed("error", "tmpdir-unusable", HOST)

    def test_a_noexec_tmpdir(self):
        for tables in ("exposures = ['cli']", "checks = ['provider/bubblewrap/files.*']"):
            self.matrix(tables)
            self.run_matrix(under=self.with_tmpdir("noexec"), status=3)
            errors = [line for line in kit.results(self.out) if line["status"] == "error"]
            self.assertEqual({line["code"] for line in errors}, {"tmpdir-noexec"})

    def test_a_noexec_tmpdir_that_the_provider_does_not_use(self):
        root = f"[provider.bubblewrap]\nroot = '{self.folder}/boxes'\n"
        self.matrix(root + "[harness.command]\nargv = ['false']", harness="command")
        self.run_matrix(under=self.with_tmpdir("noexec"), status=1)

    def test_a_run_that_is_frozen_past_its_timeout(self):
        self.matrix(
            "[run]\ntimeout_seconds = 2\n[harness.command]\n"
            "argv = ['sh', '-c', 'touch started; sleep 60']",
            harness="command",
        )
        run = self.start()
        self.wait_until(lambda: any(self.folder.glob("wfcore-*/**/started")))
        time.sleep(0.1)
        frozen = family_of(run.pid)
        try:
            for process in frozen:
                os.kill(process, signal.SIGSTOP)
            time.sleep(2.5)
        finally:
            for process in reversed(frozen):
                os.kill(process, signal.SIGCONT)
        self.assertEqual(run.wait(60), 3)
        self.check_blamed("error", "host-paused", HOST)

    def test_more_jobs_than_the_limit_on_open_files_allows(self):
        self.matrix()
        options = ("--jobs=24", "--repeat=24")
        self.run_matrix(*options, under=("prlimit", "--nofile=48:1024"))
        said = self.run_matrix(*options, under=("prlimit", "--nofile=100"), status=2).stderr
        self.assertIn("use --jobs 5", said)
        self.assertFalse(self.out.exists())
        self.run_matrix("--jobs=5", "--repeat=10", under=("prlimit", "--nofile=100"))
        self.assertEqual(list(self.folder.glob("wfcore-*/*")), [])


if __name__ == "__main__":
    kit.main()
