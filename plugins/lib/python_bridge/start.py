"""Starts the process of the plugin whose file is the argument. Any Python 3 can read this file."""

import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader

HERE = os.path.dirname(os.path.abspath(__file__))
OLDEST = (3, 10)


def cached(path: str) -> str:
    """Where a .pyc of this folder is kept. The installation is not ours to write in."""
    if not path.endswith(".pyc"):
        return path
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cache = os.environ.get("WFCORE_CACHE") or os.path.join(user_cache, "wfcore")
    return os.path.join(cache, "bytecode") + path


class Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return super().get_data(cached(path))

    def set_data(self, path: str, data: bytes, *, _mode: int = 0o666) -> None:  # type: ignore[override]
        super().set_data(cached(path), data, _mode=_mode)


def finder_for(folder: str) -> FileFinder:
    if not (folder + os.sep).startswith(HERE + os.sep):
        raise ImportError
    return FileFinder(folder, (Loader, [".py"]))


def main() -> None:
    if sys.version_info < OLDEST:
        version = sys.version.split()[0]
        sys.exit(sys.executable + " is Python " + version + ", and plugins need 3.10 or later")
    sys.path_hooks.insert(0, finder_for)
    sys.path_importer_cache.pop(HERE, None)
    sys.path.insert(0, HERE)  # before any copy of the package that the user has installed
    from wfcore._serve import serve

    serve(sys.argv.pop())


if __name__ == "__main__":  # multiprocessing imports this file again
    main()
