"""A user's own classes with Gym's interface. A sandbox is a bubblewrap that waits."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import threading
import uuid
from pathlib import Path
from types import SimpleNamespace


class Boxes:
    """`service_limit` plays a service that refuses longer names."""

    name = "boxes"

    def __init__(self, root, digits=8, service_limit=63, network=False):
        self.root, self.digits, self.service_limit = Path(root), digits, service_limit
        self.network = network

    async def create(self, spec):
        name = "nemo-gym-" + uuid.uuid4().hex[: self.digits]
        if len(name) > self.service_limit:
            raise RuntimeError(f"INVALID_ARGUMENT: {name} exceeds {self.service_limit} characters")
        (folder := self.root / name).mkdir(parents=True)
        argv = ["bwrap", "--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0"]
        for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"):
            argv += ["--ro-bind-try", path, path]
        argv += ["--proc", "/proc", "--dev", "/dev", "--bind", folder, "/tmp", "--info-fd", "1"]
        script = "echo up >&2; exec sleep 600"
        if self.network:  # a route that leads nowhere
            argv += ["--cap-add", "CAP_NET_ADMIN"]
            script = "/usr/bin/ip route add default dev lo; " + script
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        box = subprocess.Popen([*argv, "sh", "-c", script], env={}, start_new_session=True, **pipes)
        box.stderr.readline()
        first = json.loads(box.stdout.read1())["child-pid"]
        return SimpleNamespace(sandbox_id=name, provider_name=self.name, raw={"pid": first})

    async def exec(self, handle, command, *, cwd=None, env=None, timeout_s=None, user=None):
        argv = [
            "nsenter",
            f"--target={handle.raw['pid']}",
            "--preserve-credentials",
            "-U",
            *("-m", "-n", "-p", "-r"),
        ]
        argv += ["env", "-C", cwd or "/", "sh", "-c", command]
        variables = {"PATH": "/usr/bin:/bin", **(env or {})}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(*argv, env=variables, **pipes)
        out, err = (part.decode(errors="replace") for part in await process.communicate())
        return SimpleNamespace(stdout=out, stderr=err, return_code=process.returncode)

    async def upload_file(self, handle, source_path, target_path):
        shutil.copyfile(source_path, f"/proc/{handle.raw['pid']}/root{target_path}")

    async def close(self, handle):
        os.kill(handle.raw["pid"], signal.SIGKILL)
        shutil.rmtree(self.root / handle.sandbox_id)


class WithConnection(Boxes):
    """Its handle cannot be stored."""

    async def create(self, spec):
        handle = await super().create(spec)
        handle.raw["connection"] = threading.Lock()
        return handle


class Connectable(WithConnection):
    async def serialize_handle(self, handle, *, scope=None):
        return {"sandbox_id": handle.sandbox_id, "pid": handle.raw["pid"]}

    async def connect(self, descriptor):
        return SimpleNamespace(sandbox_id=descriptor["sandbox_id"], raw=descriptor)


class Leaky(Boxes):
    async def close(self, handle):
        print("could not remove it")


class Dying(Boxes):
    async def create(self, spec):
        os.kill(os.getpid(), signal.SIGKILL)
