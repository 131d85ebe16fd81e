#!/usr/bin/python3 -IS
"""A strict stand-in for OpenShell's CLI, and with the argument "serve" for the gateway behind it.

It knows only the options that wfcore uses, and refuses what OpenShell refuses, in OpenShell's
words. As 0.0.112, real_gateway_test.cpp compares it with the real one. As 0.1.x, it follows that
release's source and manual. A sandbox is a bwrap around supervisor.py, with no network. The files
are in $XDG_CONFIG_HOME/stand-in:

  version       the release to imitate
  calls.jsonl   every call's arguments and variables, and the policy that it was given
  down          if it exists, the gateway cannot be reached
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
import struct
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

STATE = Path(os.environ["XDG_CONFIG_HOME"]) / "stand-in"
BOXES = STATE / "boxes"
VERSION = (STATE / "version").read_text()
OLD = VERSION.startswith("0.0.")
PAGE = 100
DEFAULT_POLICY = {"process": {"run_as_user": "1000"}}
MAX_INPUT_BYTES = 4 << 20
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

    only(policy, "version", "filesystem_policy", "process")
    only(policy.get("filesystem_policy", {}), "include_workdir", "read_only", "read_write")
    only(policy.get("process", {}), "run_as_user", "run_as_group")


def call(path, request, streams=()):
    """Returns the connection, for the answer."""
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    line = json.dumps(request).encode() + b"\n"
    socket.send_fds(connection, [line[:1]], streams)
    connection.sendall(line[1:])
    return connection


def call_supervisor(name, request, streams=()):
    return call(BOXES / name / "run/socket", request, streams)


def start(record):
    call(STATE / "gateway", record["name"]).recv(1)
    store({**record, "phase": "Ready"})


def halt(record, phase):
    store({**record, "phase": phase})
    with contextlib.suppress(OSError):
        call_supervisor(record["name"], {}).recv(1)


def why_no_start(image, policy):
    user = policy.get("process", {}).get("run_as_user")
    if "no-such-image" in image:
        return f"ImagePullFailed: docker image '{image}' is not present locally"
    # 0.0.x needs a user for an image that names none. The default image of 0.1.x has no "sandbox".
    lacks_user = user is None if OLD else user == "sandbox" and not image
    # A link may not be a writable path.
    if lacks_user or "/dev/ptmx" in policy.get("filesystem_policy", {}).get("read_write", []):
        return "ContainerExited: Container exited"
    return None


def create(options):
    policy = json.loads(Path(options.policy).read_text()) if options.policy else DEFAULT_POLICY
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
    for folder in ("sandbox", "tmp", "run"):
        (BOXES / options.name / folder).mkdir()
    print(f"\n\x1b[1m\x1b[36mCreated sandbox:\x1b[39m\x1b[0m \x1b[1m{options.name}\x1b[0m\n")
    labels = dict(label.split("=", 1) for label in options.label)
    record = {"name": options.name, "labels": labels, "policy": policy}
    if cause := why_no_start(options.image, policy):
        store({**record, "phase": "Error"})
        fail(f"sandbox entered error phase while provisioning: {cause}")
    start(record)


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def relay(client, name, port):
    with client, contextlib.suppress(OSError):
        for descriptor in socket.recv_fds(call_supervisor(name, {"port": port}), 1, 1)[1]:
            with socket.socket(fileno=descriptor) as inner:
                threading.Thread(target=copy, args=(client, inner), daemon=True).start()
                copy(inner, client)


def forward(options):
    """It runs until it is signalled. A caller is hung up on if nothing listens inside."""
    if (phase := load(options.name)["phase"]) != "Ready":
        fail(
            f"sandbox '{options.name}' is no longer ready (phase: {phase}); "
            "stopping service forward"
        )
    host, port = options.local.split(":")
    listener = socket.create_server((host, int(port)))
    sys.stderr.buffer.write(
        f"\x1b[1m\x1b[32m✓\x1b[39m\x1b[0m Forwarding {host}:{listener.getsockname()[1]} -> "
        f"127.0.0.1:{options.target_port} in sandbox {options.name} via gRPC\n".encode()
    )
    sys.stderr.buffer.flush()
    while True:
        arguments = (listener.accept()[0], options.name, int(options.target_port))
        threading.Thread(target=relay, args=arguments, daemon=True).start()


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


def system_call_filter():
    """Classic BPF for what 0.1.x denies: pidfd_open, memfd_create, and signals to groups."""
    kill, memfd_create = {"x86_64": (62, 319), "aarch64": (129, 279)}[os.uname().machine]
    load_word, if_equal, if_bits, give = 0x20, 0x15, 0x45, 0x06
    program = [
        (load_word, 0, 0, 0),  # the call's number
        (if_equal, 6, 0, 434),  # pidfd_open
        (if_equal, 5, 0, memfd_create),
        (if_equal, 0, 3, kill),
        (load_word, 0, 0, 16),  # its first argument
        (if_equal, 2, 0, 0),
        (if_bits, 1, 0, 1 << 31),
        (give, 0, 0, 0x7FFF0000),  # allowed
        (give, 0, 0, 0x00050001),  # EPERM
    ]
    return b"".join(struct.pack("HBBI", *step) for step in program)


def start_supervisor(box):
    (box / "run/socket").unlink(missing_ok=True)
    argv = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--chdir", "/sandbox"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"):
        argv += ["--ro-bind-try", path, path]
    argv += ["--bind", box / "sandbox", "/sandbox", "--bind", box / "tmp", "/tmp"]
    argv += ["--bind", box / "run", "/run/box", "--setenv", "PATH", "/usr/bin:/bin"]
    argv += ["--setenv", "http_proxy", "http://127.0.0.1:3128"] if OLD else ["--seccomp", "0"]
    argv += ["/usr/bin/python3", "-ISc", Path(__file__).with_name("supervisor.py").read_text()]
    with socket.create_server(str(box / "run/socket"), family=socket.AF_UNIX) as listener:
        process = subprocess.Popen(
            [*argv, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env={"PATH": os.environ["PATH"]},
        )
    with process.stdin:
        process.stdin.write(system_call_filter())


def serve():
    """Sandboxes are this process's children, since they outlive the CLI that asks for them."""
    with socket.create_server(str(STATE / "starting"), family=socket.AF_UNIX) as listener:
        (STATE / "starting").rename(STATE / "gateway")
        while True:
            with listener.accept()[0] as caller:
                start_supervisor(BOXES / json.loads(caller.makefile().readline()))


def pass_on(source, target):
    while data := os.read(source, 65536):
        while data:
            data = data[os.write(target, data) :]


def execute(options):
    record = load(options.name)
    if record["phase"] != "Ready":
        fail(
            f"sandbox '{options.name}' is not ready (phase: {record['phase']}); "
            "wait for it to reach Ready state"
        )
    payload = sys.stdin.buffer.read()  # to its end, before anything starts
    line = shell_line(options)
    if len(payload) > MAX_INPUT_BYTES:
        fail(f"stdin payload exceeds {MAX_INPUT_BYTES} byte limit")
    if OLD and (size := len(payload) + len(line) + 50) > MAX_REQUEST_BYTES:
        fail(
            "code: 'Operation was attempted past the valid range', message: \"Error, decoded "
            f'message length too large: found {size} bytes, the limit is: 1048576 bytes"'
        )
    streams = [os.memfd_create("input")]
    os.pwrite(streams[0], payload, 0)
    relays = []
    for target in (1, 2):
        source, inner = os.pipe()
        streams.append(inner)
        relays.append(threading.Thread(target=pass_on, args=(source, target), daemon=True))
        relays[-1].start()
    request = {"line": line, "busy": (STATE / "busy").exists()}
    connection = call_supervisor(options.name, request, streams)
    for stream in streams:
        os.close(stream)
    if not (status := connection.recv(8)):
        fail("code: 'The service is currently unavailable', message: \"exec relay closed\"")
    # 0.1.x waits 30 s for a process that keeps the output open, and then fails.
    relays[0].join(2)
    relays[1].join(2)
    sys.exit(74 if not OLD and any(relay.is_alive() for relay in relays) else int(status))


def list_records(options):
    wanted = dict(pair.split("=", 1) for pair in options.selector.split(",") if pair)
    records = filter(None, map(record_of, sorted(os.listdir(BOXES))))
    records = [record for record in records if wanted.items() <= record["labels"].items()]
    first = options.offset if OLD else int(options.page_token.removeprefix("-after-") or 0)
    page = records[first : first + PAGE]
    if options.names:
        print("".join(record["name"] + "\n" for record in page), end="")
    elif OLD:
        print(json.dumps(page))
    else:
        token = f"-after-{first + PAGE}" if first + PAGE < len(records) else ""
        print(json.dumps({"sandboxes": page, "next_page_token": token}))


def remove(name):
    (BOXES / name / "record.json").unlink()
    shutil.rmtree(BOXES / name, ignore_errors=True)


def get(options):
    print(json.dumps(record := load(options.name)))
    if record["phase"] == "Deleting":
        remove(options.name)


def delete(options):
    """0.1.x only accepts the deletion. Here that ends after one more look at the sandbox."""
    if OLD or record_of(options.name):
        halt(load(options.name), "Deleting")
    if OLD:
        remove(options.name)


def denied_in(name):
    load(name)
    denied = BOXES / name / "run/denied"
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

    top = argparse.ArgumentParser("openshell", allow_abbrev=False)
    for option in ("--gateway", "--gateway-endpoint", "--workspace"):
        top.add_argument(option)
    groups = top.add_subparsers(required=True)
    command(groups, "status", lambda _: print(json.dumps({"version": VERSION})), "--output")
    command(groups, "logs", logs, "-n", "name")
    command(groups.add_parser("rule").add_subparsers(required=True), "get", rules, "name")
    forwards = groups.add_parser("forward").add_subparsers(required=True)
    command(forwards, "service", forward, "--target-port", "--local", "name")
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
    listing = command(verbs, "list", list_records, "--output")
    listing.add_argument("--names", action="store_true")
    listing.add_argument("--selector", default="")
    if OLD:
        listing.add_argument("--offset", type=int, default=0)
    else:
        listing.add_argument("--page-token", default="")
    command(verbs, "get", get, "--output", "name")
    command(verbs, "delete", delete, "name")
    command(verbs, "stop", lambda options: halt(load(options.name), "Stopped"), "name")
    command(verbs, "start", lambda options: start(load(options.name)), "name")
    return top.parse_args()


def main():
    options = parse()
    if options.action is not create:
        note_call()
    if not options.gateway and not options.gateway_endpoint:
        fail("No active gateway. Set one with: openshell gateway select <name>")
    if (STATE / "down").exists():
        fail("transport error", "tcp connect error", "Connection refused (os error 111)")
    options.action(options)


BOXES.mkdir(exist_ok=True)
if sys.argv[1:] == ["serve"]:
    serve()
main()
