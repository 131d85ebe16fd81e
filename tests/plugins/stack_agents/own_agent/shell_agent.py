"""Agent classes of a Harbor user's own, which act only through their environment."""

import json
import os
import urllib.request

from harbor.agents.base import BaseAgent

SHELL = {
    "type": "function",
    "function": {
        "name": "sh",
        "description": "Runs a command.",
        "parameters": {"type": "object", "properties": {"command": {"type": "string"}}},
    },
}


class ShellAgent(BaseAgent):
    def __init__(self, *arguments, token_factor=1, **options):
        super().__init__(*arguments, **options)
        self.token_factor = token_factor

    @staticmethod
    def name():
        return "shell-agent"

    def version(self):
        return "1"

    async def setup(self, environment):
        script = self.logs_dir / "run.sh"
        script.write_text('eval "$1"\n')
        await environment.upload_file(script, "/installed-agent/run.sh")

    def ask(self, messages):
        body = {"model": self.model_name.split("/")[1], "messages": messages, "tools": [SHELL]}
        request = urllib.request.Request(
            os.environ["OPENAI_BASE_URL"] + "/chat/completions",
            json.dumps(body).encode(),
            {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
        )
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    async def run(self, instruction, environment, context):
        print("This goes to its own standard output.")
        messages = [{"role": "user", "content": instruction}]
        context.n_input_tokens = context.n_output_tokens = 0
        while messages[-1]["role"] != "assistant":
            reply = self.ask(messages)
            context.n_input_tokens += reply["usage"]["prompt_tokens"] * self.token_factor
            context.n_output_tokens += reply["usage"]["completion_tokens"]
            messages.append(reply["choices"][0]["message"])
            for call in messages[-1].get("tool_calls") or []:
                done = await environment.exec(
                    'bash /installed-agent/run.sh "$LINE" 2>&1',
                    env={"LINE": json.loads(call["function"]["arguments"])["command"]},
                )
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": done.stdout}
                )


class Raises(ShellAgent):
    async def setup(self, environment):
        raise RuntimeError("no licence key")
