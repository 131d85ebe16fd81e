"""What CPack makes of this build: its content, and the smoke matrix run from it."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import kit

SHIPPED = [
    "bin/wfcore",
    "lib/wfcore/wf-guest",
    "include/wfcore/abi.h",
    "lib/cmake/wfcore/wfcore-config.cmake",
    "lib/wfcore/python/bridge.so",
    "lib/wfcore/python/wfcore/py.typed",
    "lib/wfcore/rust/Cargo.toml",
    "share/doc/wfcore/docs/install.md",
    "share/wfcore/schemas/matrix.schema.json",
    "share/bash-completion/completions/wfcore",
    "share/fish/vendor_completions.d/wfcore.fish",
]
# Not the checkout's path alone, which may be a common word such as /workspace.
BUILD_PATHS = [bytes(path) for path in [kit.SOURCE / "framework", kit.SOURCE / "sdk", kit.BUILD]]
# What docs/install.md says that the tarball needs of the host.
HOST_LIBRARIES = r"lib(c|m|gcc_s|stdc\+\+|crypto|ssl|z)\.so"


class Packages(kit.Project):
    @classmethod
    def setUpClass(cls):
        made = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="wfcore-test-")))
        # The modes must not depend on the builder's umask.
        config = kit.BUILD / "CPackConfig.cmake"
        subprocess.run(["cpack", "--config", config, "-B", made], check=True, umask=0o077)
        [cls.deb], [cls.tarball] = made.glob("*.deb"), made.glob("*.tar.gz")

    def check_content(self, prefix):
        """Returns the programs and libraries."""
        self.assertEqual([name for name in SHIPPED if not (prefix / name).is_file()], [])
        binaries = []
        for path in [prefix, *prefix.rglob("*")]:
            content = path.read_bytes() if path.is_file() else b""
            is_elf = content.startswith(b"\x7fELF")
            runs = path.is_dir() or path.suffix == ".sh" or (is_elf and ".so" not in path.name)
            self.assertEqual(oct(path.stat().st_mode & 0o7777), "0o755" if runs else "0o644", path)
            self.assertEqual([text for text in BUILD_PATHS if text in content], [], path)
            binaries += [path] if is_elf else []
        self.assertGreater(len(binaries), 20)
        self.assertFalse(".symtab" in self.execute("readelf", "--sections", *binaries).stdout)
        for arguments in [("completion", "zsh"), ("schema", "run"), ("schema", "matrix")]:
            installed = self.execute(prefix / "bin/wfcore", *arguments).stdout
            self.assertTrue(installed == self.wfcore(*arguments).stdout, arguments)
        return binaries

    def check_smoke(self, package):
        if os.geteuid() != 0 or self.execute("unshare", "--mount", "true", status=None).returncode:
            self.skipTest("a mount namespace and another user need root")
        said = self.wfcore("install", kit.SOURCE / "matrices/smoke.toml").stdout
        cache = re.search(r" is in (.*)/runtimes/", said)[1]
        self.folder.chmod(0o755)
        script = Path(__file__).with_name("run-installed.sh")
        self.execute(script, package, cache, kit.BUILD, kit.SOURCE)
        run = self.folder / "home/results"
        verdicts = {line["harness"]: line["status"] for line in kit.results(run)}
        self.assertEqual(verdicts, {"hermes": "pass", "claude-code": "pass", "codex": "pass"})
        self.assertEqual((run / "report.html").owner(), "nobody")

    def test_the_deb_holds_all_and_depends_on_what_it_links(self):
        self.execute("dpkg-deb", "--extract", self.deb, "root")
        self.check_content(self.folder / "root/usr")
        self.assertTrue((self.folder / "root/usr/share/zsh/vendor-completions/_wfcore").is_file())
        listing = self.execute("dpkg-deb", "--contents", self.deb).stdout
        self.assertEqual({line.split()[1] for line in listing.splitlines()}, {"root/root"})
        depends = self.execute("dpkg-deb", "--field", self.deb, "Depends").stdout
        # Only a plugin links libcsv.
        for package in ["bubblewrap", "libc6", "libcpp-httplib", "libcsv3"]:
            self.assertIn(package, depends)

    def test_the_tarball_holds_all_and_takes_only_common_libraries_from_the_host(self):
        self.execute("tar", "--extract", "--preserve-permissions", "--file", self.tarball)
        [prefix] = self.folder.glob("wfcore-*")
        found = self.execute("ldd", *self.check_content(prefix), status=None).stdout
        libraries = dict.fromkeys(re.findall(r"(\S+) => (\S+)", found))
        self.assertIn("libcsv", str(libraries))
        for name, path in libraries:
            self.assertTrue(re.match(HOST_LIBRARIES, name) or path.startswith(str(prefix)), path)

    def test_smoke_from_the_deb(self):
        self.check_smoke(self.deb)

    def test_smoke_from_the_tarball(self):
        self.check_smoke(self.tarball)


if __name__ == "__main__":
    kit.main()
