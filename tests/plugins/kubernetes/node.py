"""Stands in for a scheduler and a node, so that the real kubectl and API server can serve exec.

It is no kubelet: it reports pods as running, and runs each exec in bwrap over the host's /usr.
Usage, under scripts/with-kubernetes: node.py FOLDER. A pod's volumes are FOLDER/POD/VOLUME.
A pod has no network, unless its node selector has the key "open": then no policy holds.
"""

import asyncio
import base64
import contextlib
import hashlib
import json
import os
import shutil
import ssl
import struct
import sys
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from subprocess import PIPE

FOLDER = Path(sys.argv[1])
CONFIG = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
CLUSTER = CONFIG["clusters"][0]["cluster"]
CERTIFICATE = Path(CLUSTER["certificate-authority"])
API = urllib.request.build_opener(
    urllib.request.ProxyHandler({}),
    urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=CERTIFICATE)),
)
PORT = 10250
STDIN, STDOUT, STDERR, STATUS, CLOSE = 0, 1, 2, 3, 255  # the channels of v5.channel.k8s.io
BINARY, GOODBYE, PING, PONG = 2, 8, 9, 10  # WebSocket's opcodes

JOIN_NETWORK = """net=10.$(($$ / 256 % 256)).$(($$ % 256))
ip link add eth0 type veth peer name pod$$ netns $0
nsenter --target $0 --net sh -ec "ip addr add $net.1/24 dev pod$$; ip link set pod$$ up"
ip addr add $net.2/24 dev eth0; ip link set eth0 up; ip link set lo up
ip route add default via $net.1
exec "$@"
"""

pods = {}
commands = {}


def request(method, path, body=None):
    kind = "merge-patch+json" if method == "PATCH" else "json"
    headers = {
        "Authorization": "Bearer " + CONFIG["users"][0]["user"]["token"],
        "Content-Type": "application/" + kind,
    }
    data = None if body is None else json.dumps(body).encode()
    url = CLUSTER["server"] + "/api/v1" + path
    return API.open(urllib.request.Request(url, data, headers, method=method))


def state_of(image):
    if "no-such-image" in image:
        return {"waiting": {"reason": "ErrImagePull", "message": f"{image}: not found"}}
    if image == "rate-limited":
        return {"waiting": {"reason": "ErrImagePull", "message": "429 Too Many Requests"}}
    if image == "slow":
        return {"waiting": {"reason": "ContainerCreating"}}
    if image == "no-shell":
        return {"terminated": {"exitCode": 128, "reason": "StartError", "message": "no sh"}}
    return {"running": {}}


def start(pod, path):
    name, space = pod["metadata"]["name"], pod["metadata"]["namespace"]
    if "nowhere" in pod["spec"].get("nodeSelector", {}):
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        condition["message"] = "0/1 nodes are available"
        request("PATCH", path + "/status", {"status": {"conditions": [condition]}})
        return
    request("POST", path + "/binding", {"metadata": {"name": name}, "target": {"name": "node"}})
    pods[name], commands[name] = pod, []
    for volume in pod["spec"].get("volumes", []):
        (FOLDER / name / volume["name"]).mkdir(parents=True)
    container = pod["spec"]["containers"][0]
    state = state_of(container["image"])
    event = {
        "metadata": {"generateName": name},
        "involvedObject": {"kind": "Pod", "name": name, "namespace": space},
        "message": "Pulling image " + container["image"],
    }
    request("POST", f"/namespaces/{space}/events", event)
    status = {
        "phase": "Running" if "running" in state else "Pending",
        "containerStatuses": [{"name": container["name"], "state": state}],
    }
    request("PATCH", path + "/status", {"status": status})


def kill(process):
    with contextlib.suppress(ProcessLookupError):
        process.kill()


def finish(pod, path, loop):
    name = pod["metadata"]["name"]
    del pods[name]
    for process in commands.pop(name):
        loop.call_soon_threadsafe(kill, process)
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    request("DELETE", path, {"gracePeriodSeconds": 0})


def pod_changes():
    while True:  # the server may end a watch at any time
        yield from request("GET", "/pods?watch=1")


def watch_pods(loop):
    for line in pod_changes():
        change = json.loads(line)
        if change["type"] == "ERROR":
            continue
        pod, about = change["object"], change["object"]["metadata"]
        path = f"/namespaces/{about['namespace']}/pods/{about['name']}"
        try:
            if change["type"] == "ADDED" and about["name"] not in pods:
                start(pod, path)
            elif "deletionTimestamp" in about and about["name"] in pods:
                finish(pod, path, loop)
        except urllib.error.HTTPError as error:
            if error.code not in (404, 409):  # the pod went in the meantime
                raise


def sandbox(pod):
    container = pod["spec"]["containers"][0]
    user = pod["spec"]["securityContext"].get("runAsUser", 1000730000)
    argv = f"""bwrap --unshare-all --unshare-user --uid {user} --die-with-parent --cap-drop ALL
        --ro-bind /usr /usr --proc /proc --dev /dev --chdir {container["workingDir"]}""".split()
    if "open" in pod["spec"].get("nodeSelector", {}):
        # A network of the pod's own, joined to the test's by a veth pair.
        argv = [
            "unshare",
            "--net",
            "sh",
            "-ec",
            JOIN_NETWORK,
            str(os.getpid()),
            *argv,
            "--share-net",
        ]
    for top in ("/bin", "/lib", "/lib64", "/etc/alternatives"):
        argv += ["--ro-bind-try", top, top]
    for mount in container["volumeMounts"]:
        argv += ["--bind", FOLDER / pod["metadata"]["name"] / mount["name"], mount["mountPath"]]
    argv += ["--remount-ro", "/"]
    if memory := container["resources"].get("limits", {}).get("memory"):
        argv += ["prlimit", f"--data={int(memory.removesuffix('Mi')) << 20}"]
    return argv


async def send(writer, opcode, data):
    size = len(data)
    if size < 126:
        length = bytes([size])
    else:
        length = struct.pack("!BH", 126, size) if size < 65536 else struct.pack("!BQ", 127, size)
    writer.write(bytes([0x80 | opcode]) + length + data)
    await writer.drain()


async def read_frame(reader):
    first, second = await reader.readexactly(2)
    size = second & 127
    if size >= 126:
        size = int.from_bytes(await reader.readexactly(2 if size == 126 else 8), "big")
    mask = ((await reader.readexactly(4)) * (size // 4 + 1))[:size]
    data = int.from_bytes(await reader.readexactly(size), "big") ^ int.from_bytes(mask, "big")
    return first & 0x80, first & 15, data.to_bytes(size, "big")


async def feed(reader, writer, stdin):
    message = b""
    with contextlib.suppress(asyncio.IncompleteReadError, OSError), contextlib.closing(stdin):
        while True:
            last, opcode, data = await read_frame(reader)
            if opcode == PING:
                await send(writer, PONG, data)
            elif opcode < GOODBYE:
                message += data
                if last:
                    if message == bytes([CLOSE, STDIN]):
                        stdin.close()
                    elif not stdin.is_closing():
                        stdin.write(message[1:])
                    message = b""


async def drain(stream, channel, writer):
    while data := await stream.read(32768):
        await send(writer, BINARY, bytes([channel]) + data)


async def accept(reader, writer):
    """Answers the WebSocket handshake, and returns the pod's name and the command."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = {key.lower(): value for key, value in (line.split(": ", 1) for line in lines)}
    key = headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    proof = base64.b64encode(hashlib.sha1(key.encode()).digest())
    writer.write(
        b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Protocol: v5.channel.k8s.io\r\nSec-WebSocket-Accept: %s\r\n\r\n" % proof
    )
    url = urllib.parse.urlsplit(first.split()[1])  # /exec/NAMESPACE/POD/CONTAINER
    query = urllib.parse.parse_qs(url.query, keep_blank_values=True)
    return url.path.split("/")[3], query["command"]


async def serve_exec(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        name, command = await accept(reader, writer)
        argv = sandbox(pods[name]) + command
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, env={"PATH": "/usr/bin:/bin"}
        )
        commands[name].append(process)
        feeding = asyncio.create_task(feed(reader, writer, process.stdin))
        await asyncio.gather(
            drain(process.stdout, STDOUT, writer), drain(process.stderr, STDERR, writer)
        )
        code = await process.wait()
        status = {"status": "Success"}
        if code != 0:
            cause = {"reason": "ExitCode", "message": str(code if code > 0 else 128 - code)}
            status = {"status": "Failure", "reason": "NonZeroExitCode"}
            status["details"] = {"causes": [cause]}
        await send(writer, BINARY, bytes([STATUS]) + json.dumps(status).encode())
        await send(writer, GOODBYE, struct.pack("!H", 1000))
        await feeding


async def main():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATE, CERTIFICATE.with_suffix(".key"))
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
    }
    async with await asyncio.start_server(serve_exec, "127.0.0.1", PORT, ssl=tls, limit=1 << 20):
        request("POST", "/nodes", {"metadata": {"name": "node"}, "status": status})
        await asyncio.to_thread(watch_pods, asyncio.get_running_loop())


asyncio.run(main())
