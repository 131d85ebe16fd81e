#!/usr/bin/python3 -IS
"""A strict stand-in for the CLI of OpenShell 0.0.112-dev.7, and for the gateway behind it.

It knows only the options that wfcore uses, and refuses what OpenShell refuses, in OpenShell's
words; real_gateway_test.cpp compares the two. Commands run in bwrap on the caller's network, behind
a proxy that follows the policy. Its files are in $XDG_CONFIG_HOME/stand-in:

  calls.jsonl   every call's arguments and variables, and the policy that it was given
  down          if it exists, the gateway cannot be reached
  deny-all      if it exists, the proxy denies everything, as under a gateway-wide policy
  busy          if it exists, the supervisor is slow to note that a command is its own
  boxes/NAME/   a sandbox
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

VERSION = "0.0.112-stand-in"
STATE = Path(os.environ["XDG_CONFIG_HOME"]) / "stand-in"
BOXES = STATE / "boxes"
# As in OpenShell, the shell's death by a signal is status 1.
SUPERVISOR = "import subprocess, sys; c = subprocess.call(sys.argv[1:]); sys.exit(c < 0 or c)"
# So is its end before the supervisor has noted it, and only then does its input begin.
BUSY_SUPERVISOR = """
import subprocess, sys, time
shell = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
time.sleep(0.3)
lost = shell.poll() is not None
shell.communicate(sys.stdin.buffer.read())
sys.exit(lost or shell.returncode < 0 or shell.returncode)
"""
MAX_REQUEST_BYTES = 1 << 20
MAX_ARGUMENT_BYTES = 32 << 10


def fail(message, *causes):
    lines = textwrap.wrap(message, 74, break_long_words=False, break_on_hyphens=False)
    text = "Error:   × " + "\n  │ ".join(lines) + "\n"
    for index, cause in enumerate(causes, 1):
        text += f"  {'╰' if index == len(causes) else '├'}─▶ {cause}\n"
    sys.stderr.buffer.write(text.encode())
    sys.exit(1)


def require(condition, message):
    if not condition:
        fail(f"code: 'Client specified an invalid argument', message: \"{message}\"")


def note_call(**more):
    with open(STATE / "calls.jsonl", "a") as calls:
        calls.write(json.dumps({"argv": sys.argv[1:], "env": dict(os.environ), **more}) + "\n")


def record_of(name):
    try:
        return json.loads((BOXES / name / "record.json").read_text())
    except FileNotFoundError:
        return None


def load(name):
    return record_of(name) or fail(
        "code: 'Some requested entity was not found', message: \"sandbox not found\""
    )


def store(record):
    fresh = BOXES / record["name"] / "record.new"
    fresh.write_text(json.dumps(record))
    fresh.replace(fresh.with_suffix(".json"))


def check_name(name):
    require(len(name) <= 19, f"name exceeds maximum length ({len(name)} > 19)")
    require(
        re.fullmatch("[a-z0-9-]+", name),
        "name must contain only lowercase alphanumeric characters or hyphens",
    )
    require(name == name.strip("-"), "name must not start or end with a hyphen")
    require("--" not in name, "name must not contain consecutive hyphens")


def check_policy(policy):
    def only(table, *known):
        if unknown := set(table) - set(known):
            fail("failed to parse sandbox policy YAML", f"unknown field `{unknown.pop()}`")

    only(policy, "version", "filesystem_policy", "process", "network_policies")
    only(policy.get("filesystem_policy", {}), "include_workdir", "read_only", "read_write")
    only(policy.get("process", {}), "run_as_user", "run_as_group")
    for rule in policy.get("network_policies", {}).values():
        only(rule, "name", "endpoints", "binaries")
        for endpoint in rule["endpoints"]:
            only(endpoint, "host", "port", "tls")
        for binary in rule["binaries"]:
            only(binary, "path")


def create(options):
    policy = json.loads(Path(options.policy).read_text()) if options.policy else {}
    note_call(policy=policy)
    check_policy(policy)
    check_name(options.name)
    try:
        (BOXES / options.name).mkdir()
    except FileExistsError:
        fail(
            f"sandbox '{options.name}' already exists hint: delete it first with: "
            "openshell sandbox delete <name> or use a different name"
        )
    for folder in ("sandbox", "tmp"):
        (BOXES / options.name / folder).mkdir()
    print(f"\n\x1b[1m\x1b[36mCreated sandbox:\x1b[39m\x1b[0m \x1b[1m{options.name}\x1b[0m\n")
    cause = None
    if "no-such-image" in options.image:
        cause = f"ImagePullFailed: docker image '{options.image}' is not present locally"
    elif "/dev/ptmx" in policy.get("filesystem_policy", {}).get("read_write", []):
        cause = "ContainerExited: Container exited"  # a link may not be a writable path
    labels = dict(label.split("=", 1) for label in options.label)
    phase = "Error" if cause else "Ready"
    store({"name": options.name, "labels": labels, "phase": phase, "policy": policy})
    if cause:
        fail(f"sandbox entered error phase while provisioning: {cause}")


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def serve_proxy(listener, record, program):
    """Takes CONNECT for the policy's endpoints. Every host is this machine's loopback."""
    allowed = {
        f"{endpoint['host']}:{endpoint['port']}"
        for rule in record["policy"].get("network_policies", {}).values()
        for endpoint in rule["endpoints"]
        if any(binary["path"] in program for binary in rule["binaries"])
    }
    while True:
        client, _ = listener.accept()
        target = client.recv(4096).decode().split()[1]
        if target not in allowed or (STATE / "deny-all").exists():
            with open(BOXES / record["name"] / "denied", "a") as denied:
                print(target, file=denied)
            client.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            client.close()
            continue
        host = socket.create_connection(("127.0.0.1", int(target.rpartition(":")[2])))
        client.sendall(b"HTTP/1.1 200 Connection Established\r\n\r\n")
        for ends in ((client, host), (host, client)):
            threading.Thread(target=copy, args=ends, daemon=True).start()


def shell_line(options):
    """The gateway joins the request into one line for bash."""
    require(len(options.command) <= 1024, "command array exceeds 1024 argument limit")
    for index, argument in enumerate(options.command):
        require(
            len(os.fsencode(argument)) <= MAX_ARGUMENT_BYTES,
            f"command argument {index} exceeds {MAX_ARGUMENT_BYTES} byte limit",
        )
    words = ["cd", shlex.quote(options.workdir), "&&"] if options.workdir else []
    for name, value in (variable.split("=", 1) for variable in options.env):
        if name.startswith("OPENSHELL_"):
            fail(f"--env keys starting with OPENSHELL_ are reserved; got '{name}'")
        require(
            not re.search("[\r\n]", value),
            f"environment value for '{name}' contains newline or carriage return characters",
        )
        words.append(f"{name}={shlex.quote(value)}")
    return " ".join(words + [shlex.quote(argument) for argument in options.command])


def bwrap_for(record, proxy_port):
    box = BOXES / record["name"]
    argv = ["bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--clearenv"]
    argv += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--chdir", "/sandbox"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"):
        argv += ["--ro-bind-try", path, path]
    argv += ["--bind", box / "sandbox", "/sandbox", "--bind", box / "tmp", "/tmp"]
    argv += ["--setenv", "PATH", "/usr/bin:/bin"]
    return [*argv, "--setenv", "http_proxy", f"http://127.0.0.1:{proxy_port}"]


def execute(options):
    record = load(options.name)
    if record["phase"] != "Ready":
        fail(
            f"sandbox '{options.name}' is not ready (phase: {record['phase']}); "
            "wait for it to reach Ready state"
        )
    payload = sys.stdin.buffer.read()  # to its end, before anything starts
    line = shell_line(options)
    if (size := len(payload) + len(line) + 50) > MAX_REQUEST_BYTES:
        fail(
            "code: 'Operation was attempted past the valid range', message: \"Error, decoded "
            f'message length too large: found {size} bytes, the limit is: 1048576 bytes"'
        )
    listener = socket.create_server(("127.0.0.1", 0))
    proxy = (listener, record, options.command)
    threading.Thread(target=serve_proxy, args=proxy, daemon=True).start()
    supervisor = BUSY_SUPERVISOR if (STATE / "busy").exists() else SUPERVISOR
    argv = bwrap_for(record, listener.getsockname()[1])
    argv += ["/usr/bin/python3", "-ISc", supervisor, "bash", "--norc", "-c", line]
    with open(os.memfd_create("input"), "w+b") as stdin:
        stdin.write(payload)
        stdin.seek(0)
        process = subprocess.Popen(argv, stdin=stdin, env={"PATH": os.environ["PATH"]})
    while (record_of(options.name) or {}).get("phase") == "Ready":
        with contextlib.suppress(subprocess.TimeoutExpired):
            sys.exit(process.wait(0.05))
    process.kill()
    fail("code: 'The service is currently unavailable', message: \"exec relay closed\"")


def list_names(options):
    wanted = dict(pair.split("=", 1) for pair in options.selector.split(",") if pair)
    records = filter(None, map(record_of, sorted(os.listdir(BOXES))))
    names = [record["name"] for record in records if wanted.items() <= record["labels"].items()]
    for name in names[options.offset :][: min(options.limit, 1000)]:
        print(name)


def delete(options):
    load(options.name)
    (BOXES / options.name / "record.json").unlink()
    shutil.rmtree(BOXES / options.name)


def denied_in(name):
    load(name)
    denied = BOXES / name / "denied"
    return denied.read_text().split() if denied.exists() else []


def logs(options):
    print("[1.0] [sandbox] [OCSF ] [ocsf] SSH:LISTEN [INFO]")
    for target in denied_in(options.name):
        print(f"[2.0] [sandbox] [OCSF ] [ocsf] NET:OPEN [MED] DENIED /tmp/wf-guest(9) -> {target}")


def rules(options):
    for target in denied_in(options.name):
        print(f"  \x1b[2mEndpoints:\x1b[0m {target} [L4]")
    if not denied_in(options.name):
        print(f"No network rules for sandbox '{options.name}'")


def parse():
    def command(parent, name, action, *values, flags=(), lists=(), words=()):
        parser = parent.add_parser(name, allow_abbrev=False)
        parser.set_defaults(action=action)
        for value in values:
            parser.add_argument(value)
        for flag in flags:
            parser.add_argument(flag, action="store_true", required=True)
        for option in lists:
            parser.add_argument(option, action="append", default=[])
        for word in words:
            parser.add_argument(word, nargs="+")
        return parser

    def to_phase(phase):
        return lambda options: store({**load(options.name), "phase": phase})

    top = argparse.ArgumentParser("openshell", allow_abbrev=False)
    for option in ("--gateway", "--gateway-endpoint", "--workspace"):
        top.add_argument(option)
    groups = top.add_subparsers(required=True)
    command(groups, "status", lambda _: print(json.dumps({"version": VERSION})), "--output")
    command(groups, "logs", logs, "-n", "name")
    command(groups.add_parser("rule").add_subparsers(required=True), "get", rules, "name")
    verbs = groups.add_parser("sandbox").add_subparsers(required=True)
    command(
        verbs,
        "create",
        create,
        *("--name", "--policy"),
        flags=("--detach", "--no-tty", "--no-auto-providers"),
        lists=("--label",),
        words=("command",),
    ).add_argument("--from", dest="image", default="")
    command(
        verbs,
        "exec",
        execute,
        *("--name", "--workdir"),
        flags=("--no-tty",),
        lists=("--env",),
        words=("command",),
    )
    listing = command(verbs, "list", list_names, flags=("--names",))
    listing.add_argument("--selector", default="")
    listing.add_argument("--limit", type=int, default=100)
    listing.add_argument("--offset", type=int, default=0)
    command(verbs, "get", lambda options: print(json.dumps(load(options.name))), "--output", "name")
    command(verbs, "delete", delete, "name")
    command(verbs, "stop", to_phase("Stopped"), "name")
    command(verbs, "start", to_phase("Ready"), "name")
    return top.parse_args()


def main():
    options = parse()
    BOXES.mkdir(parents=True, exist_ok=True)
    if options.action is not create:
        note_call()
    if not options.gateway and not options.gateway_endpoint:
        fail("No active gateway. Set one with: openshell gateway select <name>")
    if (STATE / "down").exists():
        fail("transport error", "tcp connect error", "Connection refused (os error 111)")
    options.action(options)


main()
