"""Imports the class that the matrix names, and tells whose interface it has."""

import importlib
import re

import wfcore as wf

from .gym_stack import Gym
from .harbor_stack import Harbor
from .inspect_stack import Inspect
from .stack import Stack, is_a

GYM_METHODS = ("create", "exec", "upload_file", "close")


def import_class(reference: str) -> type:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", reference):
        raise wf.BadSetting(
            "class", f"'class' must be like package.module:Class, not '{reference}'"
        )
    module_name, name = reference.split(":")
    module = importlib.import_module(module_name)
    found = getattr(module, name, None)
    if not isinstance(found, type):
        import difflib

        near = "".join(
            f"; did you mean '{n}'?" for n in difflib.get_close_matches(name, dir(module), 1)
        )
        raise wf.BadSetting("class", f"{module_name} has no class '{name}'{near}")
    return found


def stack_for(found: type) -> type[Stack]:
    if issubclass(found, wf.Plugin):
        raise wf.BadSetting(
            "class",
            f"{found.__name__} is a wfcore plugin itself",
            'name a file that defines or imports it: plugin = "FILE.py"',
        )
    if is_a(found, "harbor", "BaseEnvironment"):
        return Harbor
    if is_a(found, "inspect_ai", "SandboxEnvironment"):
        return Inspect
    if missing := [method for method in GYM_METHODS if not hasattr(found, method)]:
        raise wf.BadSetting(
            "class",
            f"{found.__name__} derives from no sandbox class of Harbor or Inspect,"
            f" and for Gym's SandboxProvider it lacks {', '.join(missing)}",
        )
    return Gym
