"""Imports a plugin's file, finds its class, and says what the class is."""

import importlib.util
import inspect
import os
import re
import sys
from types import ModuleType

from .environment import Environment
from .errors import Broken
from .harness import DrivenHarness, Harness
from .plugin import Json, Plugin
from .provider import Provider
from .setting import Setting

MODULE_NAME = "wfcore_plugin"
KINDS: dict[str, type[Plugin]] = {
    "provider": Provider,
    "harness": Harness,
    "environment": Environment,
}
OPTIONAL_METHODS = (
    *("list", "stop", "start", "diagnostics", "route", "upload", "expose", "gate"),
    *("drive", "serve"),
)


def import_file(file: str) -> ModuleType:
    # Last, so that a plugin named after its service's package can import that package.
    sys.path.append(os.path.dirname(file))
    spec = importlib.util.spec_from_file_location(MODULE_NAME, file)
    assert spec is not None
    module = sys.modules[MODULE_NAME] = importlib.util.module_from_spec(spec)
    with open(file, "rb") as source:  # Not by the loader, which would write __pycache__ there.
        code = compile(source.read(), file, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


def plugin_class(module: ModuleType) -> type[Plugin]:
    """The one that the file defines, or else imports, and that no other there derives from."""
    found = {
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and Plugin in value.__mro__
        and not value.__module__.startswith("wfcore.")
    }
    found = {each for each in found if each.__module__ == MODULE_NAME} or found
    found -= {base for each in found for base in each.__mro__[1:]}
    if len(found) > 1:
        names = " and ".join(sorted(each.__name__ for each in found))
        raise Broken(f"it has several plugins: {names}", "give each a file of its own")
    if not found:
        raise Broken(
            "it has no plugin", "derive a class from wf.Provider, wf.Harness or wf.Environment"
        )
    return found.pop()


def defines(plugin: type, method: str) -> bool:
    """Whether the class has that method from elsewhere than this package."""
    owner = next((each for each in plugin.__mro__ if method in vars(each)), Plugin)
    return not owner.__module__.startswith("wfcore.") and callable(vars(owner)[method])


def has_async_method(plugin: type) -> bool:
    return any(
        inspect.iscoroutinefunction(member)
        for owner in plugin.__mro__
        for member in vars(owner).values()
    )


def required_methods(plugin: type[Plugin]) -> list[str]:
    if issubclass(plugin, Provider):
        buffered = defines(plugin, "run") and not defines(plugin, "exec")
        return ["create", "destroy", "upload" if buffered else "exec"]
    if issubclass(plugin, Harness):
        return ["launch", "drive"] if issubclass(plugin, DrivenHarness) else ["launch"]
    return ["catalog", "open"]


def settings_of(plugin: type[Plugin], kind: type[Plugin]) -> Json:
    members = {key: value for owner in plugin.__mro__[::-1] for key, value in vars(owner).items()}
    settings = {key: value.declared for key, value in members.items() if isinstance(value, Setting)}
    taken = {"python", "plugin", "optional", "owner", *dir(kind)}
    if clashes := sorted(taken & set(settings)):
        raise Broken(f"its setting '{clashes[0]}' has a name that wfcore uses", "rename it")
    return settings


def manifest_of(plugin: type[Plugin]) -> Json:
    kinds = [name for name, base in KINDS.items() if issubclass(plugin, base)]
    if len(kinds) != 1:
        raise Broken(f"{plugin.__name__} must be one of wf.Provider, wf.Harness and wf.Environment")
    if missing := [name for name in required_methods(plugin) if not defines(plugin, name)]:
        raise Broken(f"{plugin.__name__} has no method {' or '.join(missing)}")
    name, version = plugin._identity
    return {
        "kind": kinds[0],
        "name": name or re.sub("[^a-z0-9]+", "-", plugin.__name__.lower()).strip("-"),
        "version": str(version),
        "summary": (vars(plugin).get("__doc__") or "").strip().partition("\n")[0].rstrip("."),
        "settings": settings_of(plugin, KINDS[kinds[0]]),
        "methods": [name for name in OPTIONAL_METHODS if defines(plugin, name)],
    }
