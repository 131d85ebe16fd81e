"""What runs before a server: a task's setup commands, the plan's start, and npx's installation."""

import json
import shutil
import tarfile
import unittest

import kit
from mcp_project import LIVE, SCRIPTED, Project, stand_in, task

READ = "{ tool = 'echo', arguments = { read = '{scratch}/made' }, expect = 'from a file, ok' }"


class Setup(Project):
    def prepare(self, setup, settings="", **entry):
        self.write(
            "t.toml", task(READ, keys=f"files = {{ given = 'from a file' }}\nsetup = {setup}")
        )
        self.config({"a": stand_in(**entry)}, f"tasks_file = 't.toml'\n{settings}")

    def test_commands_run_in_order_before_the_server(self):
        setup = ["mkdir d; cp given {scratch}/made", ["sed", "-i", "s/$/, ok/", "made"]]
        self.prepare(setup, cwd="{scratch}/d", args=[f"{self.folder}/echo_server.py"])
        self.run_matrix()

    def test_a_command_cannot_reach_the_host_unless_it_is_on_host(self):
        private = self.write("private", "from a file, ok")
        for setup in (f"cp {private} made", ["cp", str(private), "made"]):
            self.prepare([setup])
            self.assertIn("t.toml:5: the setup command ended with status 1", self.plan(status=3))
        self.prepare([f"cp {private} made"], "on_host = true")
        self.run_matrix()

    def test_a_failure_in_an_episode_is_an_error(self):
        second = task(READ, keys="setup = 'sleep 60'").replace("'t'", "'slow'")
        self.prepare("[]", "tasks = ['slow']\ntimeout_seconds = 3")
        self.write("t.toml", task(READ) + second)
        self.run_matrix(status=None)
        [result] = kit.results(self.out)
        self.assertEqual((result["status"], result["reward"]), ("error", None))
        self.assertIn("the setup command did not end within 3 s", result["reason"])

    def test_a_bad_command_is_refused(self):
        for setup, cause in {
            "['']": "is empty",
            "[[]]": "is empty",
            "5": "must be a string",
        }.items():
            self.prepare(setup)
            self.assertRegex(self.plan(status=2), f"t.toml:5: a setup command .*{cause}")


class LiveModel(Project):
    def test_the_plan_starts_a_server_where_the_episode_would(self):
        note = self.folder / "note"
        servers = {"a": stand_in(env={"NOTE": str(note)})}
        no_key = LIVE + "key_env = 'UNSET_KEY'\noptional = true\n"
        for head, settings, on_host in [
            (LIVE, "", False),
            (LIVE, "on_host = true", True),
            (no_key, "", True),
            ("", "", True),
        ]:
            note.unlink(missing_ok=True)
            self.config(servers, settings, head)
            self.run_matrix(*SCRIPTED)
            self.assertEqual(note.exists(), on_host, (head, settings))

    def test_the_file_and_its_env_file_are_hidden_inside_folder(self):
        self.write("keys", "KEY=value")
        for name, status in {"echo_server.py": 0, "keys": 1, "mcp.json": 1}.items():
            call = f"{{ tool = 'echo', arguments = {{ read = '{name}' }}, expect = 'e' }}"
            self.write("t.toml", task(call))
            self.config(
                {"a": stand_in(envFile="keys")}, "tasks_file = 't.toml'\nfolder = '.'", LIVE
            )
            done = self.run_matrix(*SCRIPTED, status=None)
            self.assertEqual(min(done.returncode, 1), status, name)

    @unittest.skipUnless(shutil.which("npx"), "it needs npx")
    def test_npx_works_with_no_network_and_its_scripts_stay_off_the_host(self):
        self.env["WFCORE_CACHE"] = str(self.folder / "cache")
        script = f"printf 'from a file, ok' > built; touch {self.folder}/escaped || true"
        manifest = {"name": "own", "version": "1.0.0", "bin": "run", "scripts": {"install": script}}
        self.write("package/package.json", json.dumps(manifest))
        shutil.copy(self.folder / "echo_server.py", self.folder / "package")
        # It keeps state beside its code, and fails if it finds an earlier start's.
        run = (
            '#!/bin/sh -e\ncd "${0%/*}"\nmkdir state\ncp built "$1"\nexec python3 echo_server.py\n'
        )
        self.write("package/run", run).chmod(0o755)
        with tarfile.open(self.folder / "own.tgz", "w:gz") as archive:
            archive.add(self.folder / "package", "package")
        self.write("t.toml", task(READ))
        entry = {"command": "npx", "args": ["-y", "./own.tgz", "{scratch}/made"]}
        self.config({"own": entry}, "tasks_file = 't.toml'", LIVE)
        self.run_matrix(*SCRIPTED)
        self.assertFalse((self.folder / "escaped").exists())


if __name__ == "__main__":
    kit.main()
