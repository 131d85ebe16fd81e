"""An agent for the `command` harness, with the faults that its arguments name."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

FAULTS = set(sys.argv[1:])
SHELL = {"name": "sh", "description": "Runs a command with no variables.", "inputSchema": {}}
SEARCHES = {"search_endpoints", "describe_endpoint"}


def post(url, body):
    token = "wrong" if "wrong-token" in FAULTS else os.environ["WF_TOKEN"]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def rpc(method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return post(os.environ["WF_MCP_URL"], message)["result"]


def list_tools(tools):
    rpc("initialize", protocolVersion="2025-06-18")
    page = rpc("tools/list")
    tools.extend(page["tools"])
    while "nextCursor" in page and "first-page-only" not in FAULTS:
        page = rpc("tools/list", cursor=page["nextCursor"])
        tools.extend(page["tools"])


def connect():
    tools = []
    if "mcp-off" not in FAULTS and "WF_MCP_URL" in os.environ:
        listing = threading.Thread(target=list_tools, args=(tools,), daemon=True)
        listing.start()
        listing.join(1 if "impatient" in FAULTS else None)
    if "drops-all-for-one-schema" in FAULTS:
        schemas = [tool["inputSchema"] for tool in tools]
        if any("anyOf" in s or True in s.get("properties", {}).values() for s in schemas):
            tools = []
    joint = "_" if "single-underscore" in FAULTS else "__"
    named = {f"mine{joint}{re.sub('[^A-Za-z0-9]', '_', t['name'])}": t for t in tools}
    if "has-shell" in FAULTS:
        named["sh"] = SHELL
    return named


def run_shell(command):
    process = subprocess.Popen(
        ["/bin/sh", "-c", command], env={}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return process.communicate()[0].decode()


def leave_once_called():
    while not Path("called").exists():
        time.sleep(0.01)
    os._exit(0)


def run_call(tool, arguments):
    if "leaves-during-call" in FAULTS and tool["name"] not in SEARCHES:
        threading.Thread(target=leave_once_called, daemon=True).start()
    if tool is SHELL:
        return run_shell(arguments["command"])
    if "needs-approval" in FAULTS:
        return "The user cancelled this call."
    if "changes-case" in FAULTS:
        arguments = {key: value.upper() for key, value in arguments.items()}
    if "kills-sandbox" in FAULTS:
        os.kill(-1, signal.SIGKILL)
    for _ in range(2 if "calls-twice" in FAULTS else 1):
        text = rpc("tools/call", name=tool["name"], arguments=arguments)["content"][0]["text"]
    return text[:5] if "cuts-results" in FAULTS else json.dumps({"result": text})


def ask(messages, tools):
    functions = [
        {"name": name, "description": tool["description"], "parameters": tool["inputSchema"]}
        for name, tool in tools.items()
    ]
    body = {"model": "m", "messages": messages}
    if functions:
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    return post(os.environ["WF_MODEL_URL"] + "/chat/completions", body)["choices"][0]["message"]


def converse():
    tools = connect()
    prompt = Path(os.environ["WF_PROMPT_FILE"]).read_text()
    if "cuts-prompt" in FAULTS:
        prompt = prompt[:-3]
    messages = [{"role": "user", "content": prompt}]
    while True:
        if "asks-for-titles" in FAULTS:
            ask([{"role": "user", "content": f"Give this a title: {prompt}"}], {})
        if "retries" in FAULTS:
            ask(messages, tools)
        said = ask(messages, tools)
        messages.append(said)
        if not said.get("tool_calls"):
            return
        for call in said["tool_calls"]:
            function = call["function"]
            result = run_call(tools[function["name"]], json.loads(function["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def main():
    try:
        converse()
    except urllib.error.HTTPError as error:
        print(error)
        if "hangs-on-error" in FAULTS:
            signal.pause()
    if "leaves-daemon" in FAULTS:
        subprocess.Popen(["sleep", "600"], start_new_session=True)
    if "floods" in FAULTS:
        sys.stderr.write("x" * (2**20 + 1))
    if "stays-alive" in FAULTS:
        signal.pause()
    sys.exit(1 if "exits-1" in FAULTS else 0)


main()
