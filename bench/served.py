"""How soon `wfcore serve` is ready, and what it adds to a stack's own run."""

import json
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import peer_inspect
import shell_tasks
from comparison import TASKS
from effort import Effort
from places import PROGRAMS
from table import Row, Target, ratio_row, value_row
from timing import Argv, BenchError, alternate, scratch, write

MODEL = "--model=openai-api/wf/m"


class BareModel(BaseHTTPRequestHandler):
    """Solves the shell tasks on Chat Completions, and checks and keeps nothing."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]
        message: dict[str, object] = {"role": "assistant", "content": "Done."}
        if last["role"] == "user":
            total = "+".join(re.findall(r"\d+", last["content"]))
            arguments = json.dumps({"command": f"echo $(({total})) > sum.txt"})
            function = {"name": "bash", "arguments": arguments}
            message["tool_calls"] = [{"id": "c", "type": "function", "function": function}]
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps({"id": "a", "model": "m", "choices": [choice], "usage": usage}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n")
        self.wfile.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def write_solutions(folder: Path) -> Path:
    lines = []
    for task in shell_tasks.write_tasks(folder, TASKS).iterdir():
        step = {"command": (task / "solution/solve.sh").read_text().splitlines()[-1]}
        prompt = (task / "instruction.md").read_text()
        lines.append(json.dumps({"id": task.name, "prompt": prompt, "solution": [step]}))
    return write(folder / "solutions.jsonl", "\n".join(lines))


def seconds_until_ready() -> float:
    with scratch() as folder:
        matrix = "[matrix]\nenvironments = ['workplace']\n[environment.workplace]\ntasks = 'all'\n"
        argv: Argv = [PROGRAMS / "wfcore", "serve", write(folder / "matrix.toml", matrix)]
        started = time.perf_counter()
        with subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE) as server:
            line = server.stdout.readline() if server.stdout else b""
            seconds = time.perf_counter() - started
            server.terminate()
            server.communicate()
    if b"model_url" not in line:
        raise BenchError("wfcore serve did not start")
    return seconds


def measure(effort: Effort) -> Iterator[Row]:
    ready = median(seconds_until_ready() for _ in range(effort.size(21, 1)))
    yield value_row(
        "`serve`, from its start until it is ready", "ms", 1000 * ready, Target("under", 100)
    )
    repeats = effort.size(40, 2)
    with scratch() as folder, ThreadingHTTPServer(("127.0.0.1", 0), BareModel) as bare:
        threading.Thread(target=bare.serve_forever, daemon=True).start()
        url = f"--model-base-url=http://127.0.0.1:{bare.server_port}/v1"
        table = f"[environment.own-tasks]\ntasks_file = '{write_solutions(folder)}'\n"
        matrix = f"[matrix]\nenvironments = ['own-tasks']\n{table}tasks = 'all'\n"
        serve: Argv = [PROGRAMS / "wfcore", "serve", write(folder / "matrix.toml", matrix)]
        serve = [*serve, f"--repeat={repeats}", "--record=logs", "--", "env", "WF_API_KEY={token}"]
        served, alone = alternate(
            effort.rounds(15),
            lambda: peer_inspect.run(
                TASKS, repeats, serve, [MODEL, "--model-base-url={model_url}"]
            ).exit,
            lambda: peer_inspect.run(TASKS, repeats, ["env", "WF_API_KEY=a"], [MODEL, url]).exit,
        )
        bare.shutdown()
    name = f"`inspect eval` of {TASKS * repeats} samples: `serve --record`, over a bare mock"
    yield ratio_row(name, "s", served, alone, Target("under", 1.05))
