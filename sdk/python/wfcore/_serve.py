"""The plugin's process: it answers the bridge's calls until the bridge closes the link."""

import atexit
import contextlib
import json
import os
import queue
import sys
import threading
from typing import Any

from . import _calls, _loading, _methods, _wire
from ._calls import wait
from .environment import Catalog, Environment, Episode
from .errors import Error, Unsupported
from .harness import Harness
from .plugin import Config, Json, Plugin
from .provider import Provider

# Tells wf-keeper that all went well, so that it spares the daemons that the plugin started.
ORDERLY_EXIT = 99


class Server:
    def __init__(self, file: str) -> None:
        self.file = file
        self.plugin_class: type[Plugin] | None = None
        self.objects: dict[int, Plugin | Episode] = {}  # by the ids that the bridge gave them

    def load(self) -> type[Plugin]:
        if self.plugin_class is None:
            self.plugin_class = _loading.plugin_class(_loading.import_file(self.file))
        return self.plugin_class

    def configure(self, request: Json) -> Plugin:
        kind = self.load()
        plugin = kind.__new__(kind)
        plugin.config = _methods.build(Config, request)

        async def on_the_loop() -> None:  # Some async clients can be made only there.
            kind.__init__(plugin)

        wait(on_the_loop() if _loading.has_async_method(kind) else kind.__init__(plugin))
        return plugin

    def call(self, head: Json, request: Json, fds: list[int]) -> object:
        method, handle = head["method"], head.get("handle")
        target: Any = self.objects.get(head["self"])
        match method:
            case "load":
                return _loading.manifest_of(self.load())
            case "configure":
                self.objects[head["self"]] = self.configure(request)
                return {}
            case "release" | "close":
                wait(self.objects.pop(head["self"]).close())
                return {}
            case "describe":
                return _methods.describe(target, self.file)
            case "probe":
                return {"version": str(wait(target.probe()) or "")}
            case "catalog":
                return _methods.returned(Catalog, method, target.catalog())
        if isinstance(target, Provider):
            return _methods.provider_method(target, method, request, fds)
        if isinstance(target, Harness):
            return _methods.harness_method(target, method, request, handle)
        if isinstance(target, Environment) and method == "open":
            episode = _methods.open_episode(target, request, head["handle"])
            self.objects[head["episode"]] = episode
            return {"tools": wait(episode.tools()), "opening": wait(episode.opening())}
        if isinstance(target, Episode):
            return _methods.episode_method(target, method, request, handle or 0)
        raise Unsupported

    def answer(self, message: _wire.Message) -> None:
        head, body, fds = message
        _calls.under_way[threading.get_ident()] = _calls.Call(head["method"])
        try:
            request = json.loads(body.decode(errors="replace") or "{}")
            outcome, reply = {"status": 0}, _methods.encode(self.call(head, request, fds[1:]))
        except BaseException as error:  # also sys.exit()
            outcome, reply = described(error), b""
        del _calls.under_way[threading.get_ident()]
        flush_output()
        with _wire.adopt(fds[0]) as link, contextlib.suppress(BrokenPipeError):
            _wire.send(link, outcome, reply)


def described(error: BaseException) -> Json:
    if isinstance(error, Error):
        setting = getattr(error, "setting", "")
        return {"status": error.status, "message": str(error), "fix": error.fix, "setting": setting}
    import traceback

    _calls.went_wrong.set()
    place, cause = _calls.place_among(traceback.walk_tb(error.__traceback__)), str(error)
    if isinstance(error, SyntaxError) and error.filename:
        place, cause = f"{error.filename}:{error.lineno}", error.msg
    missing = isinstance(error, ModuleNotFoundError)
    return {
        "status": 3,
        "message": ": ".join(filter(None, [place, type(error).__name__, cause])),
        "fix": f"install it for {sys.executable}, or set 'python' to another" if missing else "",
        "traceback": "".join(traceback.format_exception(error)),
    }


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):  # The plugin replaced it.
            stream.flush()


def read_calls(server: Server, main_thread: queue.SimpleQueue[_wire.Message | None]) -> None:
    """Calls that may overlap get a thread. All others share the one that imported the plugin."""
    assert _wire.control is not None
    with contextlib.suppress(EOFError, OSError):
        while True:
            message = _wire.receive(_wire.control)
            method, target = message[0]["method"], server.objects.get(message[0].get("self", 0))
            if method == "cancel":
                _calls.cancel_all()
            elif method == "serve" or (isinstance(target, Provider) and method != "release"):
                threading.Thread(target=server.answer, args=[message], daemon=True).start()
            else:
                main_thread.put(message)
    main_thread.put(None)


def end_without_teardown() -> None:
    """It runs after the plugin's own atexit functions. Unloading large packages is slow."""
    flush_output()
    os._exit(1 if _calls.under_way or _calls.went_wrong.is_set() else ORDERLY_EXIT)


def serve(file: str) -> None:
    # The link arrives as standard input, where input() or a child process would disturb it.
    _wire.control = _wire.adopt(os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    atexit.register(end_without_teardown)
    server = Server(file)
    calls: queue.SimpleQueue[_wire.Message | None] = queue.SimpleQueue()
    threading.Thread(target=read_calls, args=[server, calls], daemon=True).start()
    for message in iter(calls.get, None):
        server.answer(message)
