"""What the tests of generated plugins share."""

import re
import subprocess
from pathlib import Path

import kit

KINDS = ("provider", "harness", "environment")


def running(word):
    """The command lines that hold it."""
    listing = subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout
    return [line for line in listing.splitlines() if word in line]


class Project(kit.Project):
    def shell(self, script, **options):
        return self.execute("bash", "-euo", "pipefail", "-c", script, **options).stdout

    def new(self, kind, language="python"):
        """Writes the plugin `acme` into the folder KIND, and gives the commands to go on with."""
        said = self.wfcore("new", kind, "acme", kind, "--language", language).stdout
        return said.partition("\n")[2]

    def follow(self, kind, language):
        """The printed commands end in the whole checklist and an episode."""
        said = self.shell(self.new(kind, language))
        self.assertGreater(int(re.search(r"^(\d+) pass(, \d+ skip)?$", said, re.M)[1]), 5)
        [line] = kit.results(next(Path(self.folder, kind, "out").iterdir()))
        self.assertEqual((line["status"], line[kind]), ("pass", "acme"))
