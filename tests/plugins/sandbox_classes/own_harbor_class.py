"""A user's own class for Harbor. It knows no network policy, and names its sandboxes at random."""

from types import SimpleNamespace

from harbor.environments.base import BaseEnvironment, ExecResult
from own_classes import Boxes


class BoxEnvironment(BaseEnvironment):
    def __init__(self, *arguments, root, **keywords):
        super().__init__(*arguments, **keywords)
        self.boxes = Boxes(root)
        self.box_name, self.box_process = "", 0

    @staticmethod
    def type():
        return "boxes"

    def _validate_definition(self):
        pass

    @property
    def handle(self):
        return SimpleNamespace(sandbox_id=self.box_name, raw={"pid": self.box_process})

    async def start(self, force_build):
        made = await self.boxes.create(None)
        self.box_name, self.box_process = made.sandbox_id, made.raw["pid"]

    async def stop(self, delete):
        if self.box_process:
            await self.boxes.close(self.handle)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        return ExecResult(**vars(await self.boxes.exec(self.handle, command, cwd=cwd, env=env)))

    async def upload_file(self, source_path, target_path):
        await self.boxes.upload_file(self.handle, source_path, target_path)

    upload_dir = download_file = download_dir = None
