"""A stand-in ACP agent. Each argument is a fault."""

import json
import queue
import sys
import threading
import uuid
from pathlib import Path

from brain import ASKED, FAULTS, shell, think

sessions = {}
prompts = {}  # the open request of each session
decisions = queue.Queue()
printing = threading.Lock()


def send(**message):
    with printing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, **fields):
    change = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": session, "update": change})


def say(session, role, text):
    update(session, f"{role}_message_chunk", content={"type": "text", "text": text})


def end_turn(session, reason):
    if (request := prompts.pop(session, None)) is not None:
        send(id=request, result={"stopReason": reason})


def run_if_permitted(session, call):
    options = [{"optionId": k, "name": k, "kind": f"{k}_once"} for k in ("reject", "allow")]
    asked = {"sessionId": session, "toolCall": {"toolCallId": call["id"]}, "options": options}
    send(id="permission", method="session/request_permission", params=asked)
    allowed = decisions.get()["outcome"]["optionId"] == "allow"
    allowed = (allowed or "ignores-reject" in FAULTS) and "ignores-allow" not in FAULTS
    output = shell(call) if allowed else "refused"
    status = "completed" if allowed else "failed"
    update(session, "tool_call_update", toolCallId=call["id"], status=status)
    return output


def take_turn(session, prompt):
    answer = think(sessions[session], prompt, lambda call: run_if_permitted(session, call))
    Path.home().joinpath(session).write_text(json.dumps(sessions[session]))
    if "noise" in FAULTS:
        print("Thinking...", flush=True)
    if "flood" in FAULTS:
        print("x" * (9 << 20), flush=True)
    if "mute" not in FAULTS:
        say(session, "agent", answer)
    end_turn(session, "refusal" if "refuses" in FAULTS else "end_turn")


def restore(session, replay):
    sessions[session] = json.loads(Path.home().joinpath(session).read_text())
    for message in sessions[session] if replay else []:
        if message["role"] != "tool" and message["content"]:
            say(session, "user" if message["role"] == "user" else "agent", message["content"])


def answer(method, params):
    session = params.get("sessionId")
    match method:
        case "initialize":
            offers = {"list": {}, "resume": {}, "close": {}}
            return {
                "protocolVersion": 2 if "version-2" in FAULTS else 1,
                "agentCapabilities": {"loadSession": True, "sessionCapabilities": offers},
                "authMethods": [{"id": "key"}] if "nameless-auth" in FAULTS else [],
            }
        case "session/new":
            session = "same" if "same-id" in FAULTS else str(uuid.uuid4())
            sessions[session] = []
            return {"sessionId": session}
        case "session/list" if "cursor" not in params:
            return {"sessions": [], "nextCursor": "more"}
        case "session/list":
            listed = [] if "empty-list" in FAULTS else sessions
            return {"sessions": [{"sessionId": name, "cwd": "/"} for name in listed]}
        case "session/load":
            restore(session, replay="no-replay" not in FAULTS)
        case "session/resume":
            restore(session, replay="resume-replays" in FAULTS)
        case "session/close" if "no-close" not in FAULTS:
            del sessions[session]
        case "_wfcore/unknown" if "agreeable" in FAULTS:
            pass
        case _:
            return None
    return {}


for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params")
    if method is None:
        decisions.put(message["result"])
    elif method == "session/prompt":
        prompts[params["sessionId"]] = message["id"]
        turn = (params["sessionId"], params["prompt"][0]["text"])
        threading.Thread(target=take_turn, args=turn, daemon=True).start()
    elif method == "session/cancel":
        too_late = "deaf-while-waiting" in FAULTS and ASKED.is_set()
        end_turn(params["sessionId"], "end_turn" if too_late else "cancelled")
    elif (result := answer(method, params)) is not None:
        send(id=message["id"], result=result)
    else:
        send(id=message["id"], error={"code": -32601, "message": "Method not found"})
