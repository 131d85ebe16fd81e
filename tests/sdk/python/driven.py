"""A driven harness: its program takes a prompt's file as a line, and answers with a line."""

import asyncio

import wfcore as wf

PROGRAM = """
while read -r file; do python3 "$1/agent.py" <"$file" >/dev/null; echo "status $?"; done
"""


class Driven(wf.DrivenHarness, name="driven"):
    def __init__(self):
        self.loop = asyncio.get_running_loop()  # as an async client needs it
        from harness import SmallAgent

        self.plain = SmallAgent()
        self.plain.config = self.config

    def package(self):
        return self.plain.package()

    def constraints(self):
        return self.plain.constraints()

    def launch(self, turn):
        launch = self.plain.launch(turn)
        argv = ["sh", "-c", PROGRAM, "sh", turn.package_dir]
        return wf.Launch(argv, launch.env, launch.files, drive="stdio", model=launch.model)

    async def drive(self, turn, agent):
        before = agent.model_asked()
        reader, writer = await asyncio.open_connection(sock=agent.stdio())
        writer.write(turn.prompt_file.encode() + b"\n")
        said = (await reader.readline()).decode()
        writer.close()
        if said != "status 0\n":
            raise wf.Refused(said)
        return wf.Driven(log=f"asked before: {before}, after: {agent.model_asked()}")

    def checks(self):
        return [
            wf.ProtocolCheck("protocol.no", "it refuses"),
            wf.ProtocolCheck("protocol.yes", "-"),
        ]

    async def check(self, id, turn, agent):
        await self.drive(turn, agent)
        if id == "protocol.no":
            raise wf.Refused("as it must")
