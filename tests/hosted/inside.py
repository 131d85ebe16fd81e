"""The daemon in each sandbox of the mock service. A request is one line of JSON on its socket.

{"argv", "env", "cwd"} runs a command with no input, and is answered at its end. If the caller hangs
up first, the command's process group is killed. {"port"} is answered with a connected descriptor.
"""

import contextlib
import ctypes
import json
import os
import platform
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading


def refuse_subreaper():
    """Has the kernel answer EINVAL to PR_SET_CHILD_SUBREAPER, as an old gVisor does."""
    prctl = {"x86_64": 157, "aarch64": 167}[platform.machine()]
    load, equal, give = 0x20, 0x15, 0x06
    rules = [(load, 0, 0, 0), (equal, 0, 3, prctl), (load, 0, 0, 16), (equal, 0, 1, 36)]
    rules += [(give, 0, 0, 0x50000 | 22), (give, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    assert ctypes.CDLL(None).prctl(22, 2, program, 0, 0) == 0
    assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == -1


def run(caller, request):
    with tempfile.TemporaryFile(dir="/run") as out, tempfile.TemporaryFile(dir="/run") as err:
        try:
            command = subprocess.Popen(
                request["argv"],
                env=os.environ | request["env"],
                cwd=request["cwd"] or "/",
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out if "merge" in sys.argv else err,
                start_new_session=True,
            )
        except OSError as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return {"code": code, "out": "", "err": str(error)}
        ended = os.pidfd_open(command.pid)
        if ended not in select.select([ended, caller], [], [])[0]:
            os.killpg(command.pid, signal.SIGKILL)
        os.close(ended)
        code = command.wait()
        out.seek(0)
        err.seek(0)
        return {
            "code": code if code >= 0 else 128 - code,
            "out": out.read().decode(errors="replace"),
            "err": err.read().decode(errors="replace"),
        }


def answer(caller):
    with caller, contextlib.suppress(OSError, ValueError):
        request = json.loads(caller.makefile("rb").readline())
        if "port" in request:
            with socket.create_connection(("127.0.0.1", request["port"])) as port:
                socket.send_fds(caller, [b"+"], [port.fileno()])
        else:
            caller.sendall(json.dumps(run(caller, request)).encode())


if "no-subreaper" in sys.argv:
    refuse_subreaper()
listener = socket.socket(fileno=int(sys.argv[1]))
while True:
    threading.Thread(target=answer, args=[listener.accept()[0]]).start()
