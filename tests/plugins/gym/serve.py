"""Runs nemo-gym's own workplace assistant server on loopback: serve.py URL_FILE mcp|plain.

The two variables are how `gym` starts a server. Going without `gym` saves its head server and Ray.
"""

import json
import os
import runpy
import socket
import sys
from pathlib import Path

url_file, mode = sys.argv[1:]
with socket.create_server(("127.0.0.1", 0)) as spare:
    host, port = spare.getsockname()
address = {"host": host, "port": port}
server = {**address, "entrypoint": "app.py", "domain": "agent"}
server["expose_tools_over_mcp"] = mode == "mcp"
config = {
    "dry_run": False,
    "head_server": address,  # required, but never called
    "workplace": {"resources_servers": {"workplace_assistant": server}},
}
os.environ["NEMO_GYM_CONFIG_DICT"] = json.dumps(config)
os.environ["NEMO_GYM_CONFIG_PATH"] = "workplace"
os.environ["NEMO_GYM_OTEL_ENABLED"] = "0"
os.environ["WANDB_MODE"] = "disabled"
os.environ["WANDB_ERROR_REPORTING"] = "false"
Path(url_file).write_text(f"http://{host}:{port}")
del sys.argv[1:]
runpy.run_module("resources_servers.workplace_assistant.app", run_name="__main__")
