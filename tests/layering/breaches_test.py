"""check_layers.py finds each kind of breach in a small tree, and nothing in a sound one."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOUND = {
    "sdk/include/wfcore/abi.h": "#include <stddef.h>",
    "framework/support/text.hpp": "#include <wfcore/abi.h>",
    "framework/run/runner.hpp": '#include "support/text.hpp" // as for box\nauto key = "mcp";',
    "plugins/common/text.hpp": "#include <wfcore/abi.h>",
    "plugins/providers/box/CMakeLists.txt": "wfcore_bundle_plugin(box box.cpp)",
    "plugins/providers/box/box.hpp": '#include "common/text.hpp"',
    "plugins/environments/mcp/CMakeLists.txt": "wfcore_bundle_plugin(mcp mcp.cpp)",
    "plugins/environments/mcp/mcp.cpp": '#include "text.hpp"',
    "plugins/environments/mcp/text.hpp": "",
}

BREACHES = [
    ("framework/support/text.hpp", '#include "run/runner.hpp"', "may not include run/runner.hpp"),
    ("framework/run/runner.hpp", '#include "common/text.hpp"', "of plugins/common"),
    ("framework/run/runner.hpp", 'bool odd = name == "box";', ":3: the framework may not name"),
    ("framework/run/runner.hpp", 'bool odd = name == "mcp";', "may not name a plugin"),
    ("framework/extra/new.cpp", "", "framework/extra: give it a place"),
    ("sdk/include/wfcore/abi.h", '#include "support/text.hpp"', "sdk may not include"),
    ("plugins/common/text.hpp", '#include "providers/box/box.hpp"', "common may not include"),
    ("plugins/environments/mcp/mcp.cpp", "#include <support/text.hpp>", "of framework/support"),
    ("plugins/environments/mcp/mcp.cpp", '#include "../../providers/box/box.hpp"', "providers/box"),
    ("plugins/environments/mcp/mcp.cpp", '#include "box.hpp"', "of plugins/providers/box"),
    ("plugins/providers/box/CMakeLists.txt", "target_link_libraries(box wfcore_run)", "not link"),
]


def check(files):
    with tempfile.TemporaryDirectory() as root:
        for name, content in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(content)
        script = Path(__file__).with_name("check_layers.py")
        return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


class Layers(unittest.TestCase):
    def test_a_sound_tree_passes(self):
        self.assertEqual(check(SOUND).stdout, "layers: clean\n")

    def test_each_breach_is_named(self):
        for name, line, message in BREACHES:
            with self.subTest(line):
                ran = check(SOUND | {name: SOUND.get(name, "") + "\n" + line})
                self.assertEqual(ran.returncode, 1)
                self.assertIn(message, ran.stdout)


if __name__ == "__main__":
    unittest.main()
