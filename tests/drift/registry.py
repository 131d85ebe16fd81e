"""An npm registry on loopback with one package, `drifter`. Writes its port to the file `port`.

Each argument is VERSION=FAULT: that release's program prints a fault for the test agent. A release
whose fault is "lost" has no tarball.
"""

import io
import json
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FAULTS = dict(argument.split("=") for argument in sys.argv[1:])


def manifest(version):
    return {"name": "drifter", "version": version, "bin": {"drifter": "run.sh"}}


def tarball(version):
    files = {
        "package.json": json.dumps(manifest(version)),
        "run.sh": f"#!/bin/sh\necho {FAULTS[version]}\n",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def packument(origin):
    versions = {v: manifest(v) | {"dist": {"tarball": f"{origin}/{v}.tgz"}} for v in FAULTS}
    tags = {"latest": list(FAULTS)[-1]}
    return json.dumps({"name": "drifter", "dist-tags": tags, "versions": versions}).encode()


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        version = self.path[1:].removesuffix(".tgz")
        if self.path == "/drifter":
            body = packument(f"http://{self.headers['Host']}")
        elif FAULTS.get(version, "lost") != "lost":
            body = tarball(version)
        else:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = HTTPServer(("127.0.0.1", 0), Registry)
Path("port.new").write_text(str(server.server_port))
Path("port.new").rename("port")
server.serve_forever()
