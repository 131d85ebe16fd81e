"""An agent that sends the model the text of the last message in the file argv[1], and no more."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

text = json.loads(Path(sys.argv[1]).read_text())[-1]["text"]
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
headers = {"Authorization": f"Bearer {os.environ['WF_TOKEN']}", "Content-Type": "application/json"}
urlopen(Request(os.environ["WF_MODEL_URL"] + "/chat/completions", body, headers)).close()
