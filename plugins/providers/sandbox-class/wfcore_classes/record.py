"""What is known of a sandbox outside the process that made it, so that `sweep` can remove it."""

import json
import os
import shutil
import sys
from pathlib import Path

import wfcore as wf

from .stack import Request

# They say where a client looks, and `sweep` may run in a shell that has others.
PLACE_VARIABLES = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "KUBECONFIG")


class Record:
    """A folder beside wfcore's journal. It exists from before `create` until `destroy`."""

    def __init__(self, name: str) -> None:
        user_state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        state = Path(os.environ.get("WFCORE_STATE") or Path(user_state, "wfcore"))
        self.name = name
        self.folder = state.absolute() / "sandbox-classes" / name
        self.file = self.folder / "record.json"

    def begin(self, request: Request) -> None:
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self.folder.mkdir(0o700)
        except FileExistsError:
            raise wf.Refused(f"the name {self.name} is in use") from None
        self.write(
            image=request.image,
            closed=request.closed,
            import_path=[os.path.abspath(folder) for folder in sys.path],
            variables={name: os.environ.get(name) for name in PLACE_VARIABLES},
        )

    def read(self) -> wf.Json:
        """Empty if there is no such sandbox."""
        try:
            return dict(json.loads(self.file.read_text()))
        except FileNotFoundError:
            return {}

    def write(self, **more: object) -> None:
        partial = self.file.with_suffix(".partial")
        partial.write_text(json.dumps(self.read() | more))
        partial.replace(self.file)

    def restore_surroundings(self) -> Request:
        """Lets this process import and look where the one that made the sandbox did."""
        known = self.read()
        sys.path += [folder for folder in known["import_path"] if folder not in sys.path]
        for name, value in known["variables"].items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        return Request(self.name, self.folder, known["image"], known["closed"])

    def erase(self) -> None:
        self.file.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
