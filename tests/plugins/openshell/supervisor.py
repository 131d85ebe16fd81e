"""The first process of a sandbox of stand_in.py. It runs commands and opens its loopback's ports.

Requests come on /run/box/socket, as a line of JSON with descriptors.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time

SOCKET = "/run/box/socket"


def execute(request, streams):
    busy = request["busy"]
    shell = subprocess.Popen(
        ["bash", "--norc", "-c", request["line"]],
        stdin=subprocess.PIPE if busy else streams[0],
        stdout=streams[1],
        stderr=streams[2],
        start_new_session=True,
    )
    # As in OpenShell, status 1 is for a shell that a signal ends, or that ends before a busy
    # supervisor has noted it. Only then does its input begin.
    if busy:
        time.sleep(0.3)
        if shell.poll() is not None:
            return 1
        shell.communicate(os.pread(streams[0], 4 << 20, 0))
    return 1 if shell.wait() < 0 else shell.returncode


def answer(caller):
    with caller:
        start, streams, _, _ = socket.recv_fds(caller, 1, 3)
        request = json.loads(start + caller.makefile("rb").readline())
        if "line" in request:
            status = execute(request, streams)
            for stream in streams:
                os.close(stream)
            caller.sendall(str(status).encode())
        elif "port" in request:
            with socket.socket() as inner:
                if inner.connect_ex(("127.0.0.1", request["port"])) == 0:
                    socket.send_fds(caller, [b"."], [inner.fileno()])
        else:
            os._exit(0)


def deny_all(proxy):
    while True:
        with proxy.accept()[0] as client, open("/run/box/denied", "a") as denied:
            print(client.recv(4096).decode().split()[1], file=denied, flush=True)
            client.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")


def accept_all(listener):
    while True:
        threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()


def main():
    if "http_proxy" in os.environ:
        proxy = socket.create_server(("127.0.0.1", 3128))
        threading.Thread(target=deny_all, args=[proxy], daemon=True).start()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    threading.Thread(target=accept_all, args=[listener], daemon=True).start()
    while os.path.exists(SOCKET):
        time.sleep(0.1)


main()
