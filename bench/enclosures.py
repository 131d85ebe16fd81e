"""Command prefixes that leave a section no network but loopback, and end all that it starts."""

from pathlib import Path

from places import CACHE, CHECKOUT
from timing import Argv


def without_network(temporary: Path) -> Argv:
    """Shows the system's programs, the checkout and the cache, and `temporary` as /tmp."""
    # bwrap's own /proc has parts covered, and no sandbox inside could then mount another.
    argv = ["setpriv", "--pdeathsig=KILL", "unshare", "--map-current-user", "--pid", "--kill-child"]
    argv += ["--mount-proc", "bwrap", "--unshare-net", "--unshare-uts", "--hostname", "localhost"]
    argv += ["--dev", "/dev", "--bind", "/proc", "/proc", "--bind", str(temporary), "/tmp"]
    for name in ("bin", "sbin", "lib", "lib64"):
        argv += ["--symlink", f"usr/{name}", f"/{name}"]
    settings = [f"/etc/{name}" for name in ("alternatives", "ld.so.cache", "passwd", "hosts")]
    for path in ("/usr", "/sys", *settings, str(CACHE), str(CHECKOUT)):
        argv += ["--ro-bind-try", path, path]
    argv += ["--chdir", "/tmp", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin"]
    return [*argv, "--setenv", "WFCORE_CACHE", str(CACHE)]


def among_providers(temporary: Path) -> Argv:
    """With a Docker daemon, Podman and a test image of its own. It needs root."""
    return [CHECKOUT / "scripts/with-providers", "env", f"TMPDIR={temporary}"]
