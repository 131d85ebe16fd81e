"""Messages to and from wfcore's bridge. plugins/lib/python_bridge/message.hpp describes them."""

import array
import json
import socket
import struct
import threading
from collections.abc import Sequence
from typing import Any

from .errors import BadInput, Broken, Refused, Unsupported

SIZES = struct.Struct("=QQ")
MOST_DESCRIPTORS = 4
ERRORS = {kind.status: kind for kind in (BadInput, Refused, Broken, Unsupported)}

Message = tuple[dict[str, Any], bytes, list[int]]

control: socket.socket | None = None
control_lock = threading.Lock()


def send(link: socket.socket, head: object, body: bytes = b"", fds: Sequence[int] = ()) -> None:
    text = json.dumps(head, ensure_ascii=False).encode(errors="replace")
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))] if fds else []
    link.sendmsg([SIZES.pack(len(text), len(body))], rights, socket.MSG_NOSIGNAL)
    link.sendall(text + body, socket.MSG_NOSIGNAL)


def read_exactly(link: socket.socket, size: int) -> bytes:
    parts = []
    while size > 0:
        parts.append(link.recv(size, socket.MSG_WAITALL))
        if not parts[-1]:
            raise EOFError
        size -= len(parts[-1])
    return b"".join(parts)


def receive(link: socket.socket) -> Message:
    """Raises EOFError if the other side has closed the link."""
    fds = array.array("i")
    # Not socket.recv_fds, which drops the flag that keeps these from child processes.
    room = socket.CMSG_SPACE(MOST_DESCRIPTORS * fds.itemsize)
    start, extras, _, _ = link.recvmsg(SIZES.size, room, socket.MSG_CMSG_CLOEXEC)
    for _, _, data in extras:
        fds.frombytes(data)
    head_size, body_size = SIZES.unpack(start + read_exactly(link, SIZES.size - len(start)))
    head = json.loads(read_exactly(link, head_size).decode(errors="replace"))
    return head, read_exactly(link, body_size), list(fds)


def adopt(descriptor: int) -> socket.socket:
    link = socket.socket(fileno=descriptor)
    link.settimeout(None)  # whatever the plugin gave to socket.setdefaulttimeout()
    return link


def ask(service: str, body: bytes = b"", **arguments: object) -> Message:
    """Calls one of the host's services, from any thread. Raises the host's error."""
    if control is None:
        raise Broken(f"{service} works only in a plugin that wfcore has started")
    ours, theirs = (adopt(end.detach()) for end in socket.socketpair())
    with ours:
        with theirs, control_lock:
            send(control, {"service": service, **arguments}, body, [theirs.fileno()])
        head, body, fds = receive(ours)
    if status := head.get("status"):
        raise ERRORS.get(status, Broken)(head["message"], head["fix"])
    return head, body, fds
