import os
from pathlib import Path

import generated
import kit


class Versions(generated.Project):
    def test_the_oldest_and_the_newest_python_here_run_a_plugin(self):
        found = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.*")
        by_minor = {int(folder.name.split(".")[1]): folder for folder in found}
        if not {9, 10} <= set(by_minor):
            self.skipTest("pyenv has no Python 3.9 and 3.10 here")
        self.new("environment")
        matrix = self.folder / "environment/matrix.toml"
        text = matrix.read_text()
        for minor in (10, max(by_minor), 9):
            matrix.write_text(f"{text}python = '{by_minor[minor]}'\n")
            said = self.wfcore("run", matrix, status=3 if minor == 9 else 0).stdout
        self.assertIn("plugins need 3.10 or later", said)


kit.main()
