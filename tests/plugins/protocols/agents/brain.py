"""What the stand-in agents share: their faults, and a loop with the model and a shell."""

import json
import os
import subprocess
import sys
import threading
import urllib.request

FAULTS = set(sys.argv[1:])
ASKED = threading.Event()  # the model
PARAMETERS = {"type": "object", "properties": {"line": {"type": "string"}}}
SHELL = {"type": "function", "function": {"name": "sh", "parameters": PARAMETERS}}


def ask(messages):
    if "WF_MODEL_URL" not in os.environ:  # deployed
        return {"role": "assistant", "content": "ready"}
    request = urllib.request.Request(
        os.environ["WF_MODEL_URL"] + "/chat/completions",
        json.dumps({"model": "m", "messages": messages, "tools": [SHELL]}).encode(),
        {"Authorization": "Bearer " + os.environ["WF_TOKEN"], "Content-Type": "application/json"},
    )
    ASKED.set()
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def shell(call):
    line = json.loads(call["function"]["arguments"])["line"]
    done = subprocess.run(["sh", "-c", line], stdin=subprocess.DEVNULL, capture_output=True)
    return (done.stdout + done.stderr).decode()


def think(messages, prompt, run=shell):
    """Adds a turn to `messages`, and returns the answer."""
    messages.append({"role": "user", "content": prompt})
    while True:
        messages.append(reply := ask(messages))
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": run(call)})
