"""Installs each peer, on first use, into a virtual environment of its own in wfcore's cache."""

import fcntl
import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from places import CACHE, PEER_FILES
from timing import BenchError, say

PYTHON = "python=3.13.16"


@dataclass(frozen=True)
class Package:
    """A peer on PyPI, pinned by peers/NAME.txt, and the programs it needs from conda-forge."""

    name: str
    programs: tuple[str, ...] = ()

    @property
    def pins(self) -> Path:
        return PEER_FILES / f"{self.name}.txt"

    @property
    def release(self) -> str:
        pin = next(pin for pin in self.pins.read_text().split() if pin.startswith(f"{self.name}=="))
        return pin.replace("==", " ")

    @property
    def root(self) -> Path:
        recipe = " ".join([PYTHON, *self.programs, self.pins.read_text()])
        return CACHE / "peers" / f"{self.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"

    @property
    def conda(self) -> Path:
        return self.root / "conda"

    @property
    def venv(self) -> Path:
        return self.root / "venv"

    def install(self) -> None:
        self.root.parent.mkdir(parents=True, exist_ok=True)
        with (self.root.parent / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.root / "installed").exists():
                self._install_afresh()
                (self.root / "installed").touch()

    def _install_afresh(self) -> None:
        if not shutil.which("micromamba"):
            raise BenchError(f"micromamba is needed to install {self.name}")
        say(f"installing {self.release}")
        shutil.rmtree(self.root, ignore_errors=True)
        create = ["micromamba", "create", "--yes", "--quiet", "--override-channels"]
        python = str(self.conda / "bin/python")
        # The cache will be read-only, so bytecode is compiled now: this folder's, and by pip.
        library = str(self.conda / "lib/python3.13")
        pip = [str(self.venv / "bin/python"), "-I", "-m", "pip", "install", "--quiet", "--no-deps"]
        for command in (
            [*create, "--channel=conda-forge", f"--prefix={self.conda}", PYTHON, *self.programs],
            [python, "-I", "-m", "compileall", "-qq", "-x", "/(site-packages|test)/", library],
            [python, "-I", "-m", "venv", str(self.venv)],
            [*pip, f"--requirement={self.pins}"],
        ):
            subprocess.run(command, check=True)
