"""Describes the machine that the figures belong to."""

import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe() -> str:
    def output(*argv: str) -> str:
        return subprocess.check_output(argv, text=True).strip()

    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    disk = output("df", "--output=fstype", tempfile.gettempdir()).split()[-1]
    return (
        f"{cores()} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, "
        f"{output('bwrap', '--version')}, temporary files on {disk}"
    )
