"""Runs the command `mini` with the arguments that standard input lists, and tells how it ended.

`mini` itself exits with 0 when it gives up, at a limit or after three replies without a command.
"""

import json
import sys

from minisweagent.run.mini import app

agent = app(json.load(sys.stdin.buffer), standalone_mode=False)
ending = agent.serialize()["info"]["exit_status"]
if ending != "Submitted":
    sys.exit(f"mini-swe-agent gave up: {ending}")
