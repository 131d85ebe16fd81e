"""Plugins that misbehave. Each test writes a file that derives one from a template's class."""

import ctypes
import os
import subprocess
import sys
import time


def misbehave(how):
    """Each first starts processes that only the keeper can end, and prints its last words."""
    mark = ["sleep", os.environ["LEFT_BEHIND"]]
    subprocess.Popen(mark)
    subprocess.Popen(mark, start_new_session=True)
    print("about to", how, end="")
    if how == "raise":
        raise ValueError("the cause")
    if how == "sys-exit":
        sys.exit("the cause")
    if how == "segfault":
        ctypes.string_at(0)
    if how == "exit":
        os._exit(0)
    if how == "hang":
        time.sleep(600)
