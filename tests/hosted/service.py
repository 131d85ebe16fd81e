"""A mock of a hosted sandbox service, on the loopback, behind a slow link that cuts every call.

Its sandboxes have no network. Exec takes no input and answers with text at the end, an upload loses
its mode, and a port is reached at a preview URL with a token. It prints its URL, and logs a line
of JSON for each call.

    GET /boxes                  PUT /boxes/NAME/files?path=PATH
    POST, DELETE /boxes/NAME    POST /boxes/NAME/exec    GET /boxes/NAME/ports/PORT
"""

import argparse
import asyncio
import contextlib
import json
import os
import shutil
import signal
import socket
import ssl
import sys
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("log", type=argparse.FileType("w", bufsize=1))
parser.add_argument("--round-trip", type=float, default=0.08, help="seconds")
parser.add_argument("--cut", type=float, default=5, help="seconds that a connection lasts")
parser.add_argument("--rate", type=float, default=25e6, help="bytes a second towards the service")
parser.add_argument("--cap", type=int, help="characters of output that exec returns")
parser.add_argument("--drop", type=int, default=0, help="lose every Nth call but a create")
parser.add_argument("--tls", help="a PEM file with the certificate and its key")
parser.add_argument("--inside", nargs="*", default=[], choices=["merge", "no-subreaper"])
options = parser.parse_args()
boxes = {}


class Uplink:
    """What all connections towards the service share."""

    free_at = 0.0

    @classmethod
    async def carry(cls, source, target):
        loop = asyncio.get_running_loop()
        arrival = 0
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 17):
                cls.free_at = max(cls.free_at, loop.time()) + len(data) / options.rate
                arrival = cls.free_at + options.round_trip / 2
                loop.call_at(arrival, target.feed_data, data)
                # A router's queue, so that a late wake-up of this process does not idle the link.
                await asyncio.sleep(cls.free_at - loop.time() - 0.1)
        loop.call_at(max(arrival, loop.time()) + 0.001, target.feed_eof)


async def create(name):
    if name in boxes:
        return 409, "the name is in use"
    folder = options.folder / name
    for part in ("tmp", "workspace"):
        (folder / part).mkdir(parents=True)
    argv = ["bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"):
        argv += ["--ro-bind-try", path, path]
    argv += ["--bind", folder / "tmp", "/tmp", "--bind", folder / "workspace", "/workspace"]
    argv += ["--dir", "/run", "--ro-bind", Path(__file__).with_name("inside.py"), "/inside.py"]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address_of(name))
        listener.listen(64)
        argv += ["/usr/bin/python3", "-IS", "/inside.py", str(listener.fileno()), *options.inside]
        boxes[name] = await asyncio.create_subprocess_exec(
            *argv, env={"PATH": "/usr/bin:/bin"}, pass_fds=[listener.fileno()]
        )
    return 200, {}


def address_of(name):
    return str(options.folder / f"{abs(hash(name)):x}.sock")


async def destroy(name):
    if box := boxes.pop(name, None):
        box.kill()
        await box.wait()
        os.unlink(address_of(name))
        gone = (options.folder / name).rename(options.folder / f"gone-{time.monotonic_ns()}")
        asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, gone, True)
    return 200, {}


async def execute(name, body):
    reader, writer = await asyncio.open_unix_connection(address_of(name))
    with contextlib.closing(writer):
        writer.write(body + b"\n")
        if not (answer := await reader.read()):
            return 404, "the sandbox has gone"
    reply = json.loads(answer)
    return 200, reply | {stream: reply[stream][: options.cap] for stream in ("out", "err")}


def connect_inside(name, port):
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(address_of(name))
        daemon.sendall(json.dumps({"port": port}).encode() + b"\n")
        return socket.recv_fds(daemon, 1, 1)[1]


class Call:
    count = 0

    def __init__(self, writer):
        self.reader = asyncio.StreamReader(limit=1 << 30)
        self.writer = writer
        self.record = {"began": time.monotonic(), "bytes": 0, "path": "", "method": ""}

    def send(self, data):
        def deliver():
            if not self.writer.is_closing():
                self.writer.write(data)

        asyncio.get_running_loop().call_later(options.round_trip / 2, deliver)

    async def serve(self):
        head = await self.reader.readuntil(b"\r\n\r\n")
        first, *lines = head.decode().strip().split("\r\n")
        method, target, _ = first.split()
        headers = {key.lower(): value for key, value in (line.split(": ", 1) for line in lines)}
        url = urlsplit(target)
        body = await self.reader.readexactly(int(headers.get("content-length", 0)))
        self.record |= {"method": method, "path": target, "bytes": len(body)}
        name, action, port = [*url.path.split("/")[2:], "", "", ""][:3]
        # By turns, a call is lost before it has had its effect, and after.
        repeatable = bool(action) or method != "POST"
        Call.count += repeatable
        lost = repeatable and options.drop and Call.count % options.drop == 0
        if lost and Call.count % (2 * options.drop) == 0:
            return
        if not name:
            status, reply = 200, list(boxes)
        elif not action:
            status, reply = await (create if method == "POST" else destroy)(name)
        elif name not in boxes:
            status, reply = 404, "there is no such sandbox"
        elif action == "exec":
            status, reply = await execute(name, body)
        elif action == "files":
            (options.folder / name / parse_qs(url.query)["path"][0][1:]).write_bytes(body)
            status, reply = 200, {}
        elif headers.get("x-preview-token") != "let-me-in":
            status, reply = 401, "the preview token is wrong"
        elif descriptors := await asyncio.to_thread(connect_inside, name, int(port)):
            return await self.tunnel(socket.socket(fileno=descriptors[0]), head)
        else:
            status, reply = 502, "nothing listens on that port"
        if not lost:
            text = json.dumps(reply).encode()
            self.send(b"HTTP/1.1 %d .\r\nContent-Length: %d\r\n\r\n%s" % (status, len(text), text))

    async def tunnel(self, port, head):
        reader, writer = await asyncio.open_connection(sock=port)

        async def inward():
            writer.write(head)
            while data := await self.reader.read(1 << 18):
                self.record["bytes"] += len(data)
                writer.write(data)
            writer.close()

        carrying = asyncio.create_task(inward())
        try:
            while data := await reader.read(1 << 18):
                self.send(data)
        finally:
            carrying.cancel()
            writer.transport.abort()


async def connection(reader, writer):
    call = Call(writer)
    carrying = asyncio.create_task(Uplink.carry(reader, call.reader))
    try:
        await asyncio.wait_for(call.serve(), options.cut)
        print(json.dumps(call.record | {"ended": time.monotonic()}), file=options.log)
        await asyncio.sleep(options.round_trip / 2 + 0.005)
        writer.close()
    except (OSError, EOFError):
        print(json.dumps(call.record | {"ended": time.monotonic(), "cut": True}), file=options.log)
        writer.transport.abort()
    carrying.cancel()


async def main():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH) if options.tls else None
    if tls:
        tls.load_cert_chain(options.tls)
    server = await asyncio.start_server(connection, "127.0.0.1", 0, ssl=tls, limit=1 << 17)
    print(f"http{'s' if tls else ''}://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    await server.serve_forever()


asyncio.run(main())
