"""Where the benchmark finds things."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PEER_FILES = CHECKOUT / "bench/peers"
PROGRAMS = CHECKOUT / "build/bin"
CACHE = Path(
    os.environ.get("WFCORE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wfcore"
).resolve()
