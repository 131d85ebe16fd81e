"""The whole checklist and the real harnesses, in the mock service with its 80 ms and its cuts."""

import os
import unittest
from pathlib import Path

import kit
from mock_project import WAYS, Hosted

CACHE = Path(
    os.environ.get("WFCORE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wfcore")
)
RATE = 12.5e6
HARNESSES = '"hermes", "claude-code", "codex"'


@unittest.skipUnless(os.environ.get("WFCORE_ALL_TESTS"), "runs with --all")
class Whole(Hosted):
    def test_the_checklist_passes(self):
        for way in WAYS:
            with self.subTest(way):
                self.start(way)
                items = self.check()
                self.assertGreater(sum(item["status"] == "pass" for item in items.values()), 50)
                self.assertIn(way, items["link.start"]["reason"])
                self.assertEqual(items["workflow.episode"]["status"], "pass")

    def test_real_harnesses_pass_and_their_uploads_fill_the_link(self):
        for way in WAYS:
            with self.subTest(way):
                self.start(way, "--rate", str(RATE), harnesses=HARNESSES)
                self.wfcore("install", "matrix.toml")
                lines = self.run_matrix("--jobs", "1")
                self.assertEqual([line["status"] for line in lines], ["pass"] * 3)
                self.assert_uploads_fill_the_link(way)

    def assert_uploads_fill_the_link(self, way):
        """From a pack's first call to its last byte. Bytes that were sent twice count once."""
        boxes = {}
        for call in self.calls():
            if call.get("last_large") and "/wf-guest" not in call["path"]:
                boxes.setdefault(call["path"].split("/")[2], []).append(call)
        self.assertEqual(len(boxes), 3)
        packs = [pack.stat().st_size for pack in (CACHE / "packs").iterdir()]
        for calls in boxes.values():
            sent = sum(call["bytes"] for call in calls)
            size = max(size for size in packs if size <= sent)
            ends = [call["last_large"] for call in calls]
            seconds = max(ends) - min(call["first_large"] for call in calls)
            share = size / seconds / RATE
            print(f"{way}: {size / 1e6:.0f} MB in {seconds:.1f} s, {share:.0%}", flush=True)
            self.assertGreater(share, 0.8)


if __name__ == "__main__":
    kit.main()
