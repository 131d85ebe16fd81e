"""check_layers.py finds each kind of breach in a small tree, and nothing in a sound one."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BASE = "framework/base/text.hpp"
RUN = "framework/run/storage/folder.hpp"
JUDGE = "framework/judge/judge.hpp"
DRIFT = "framework/features/drift/diff.hpp"
COMMON = "plugins/lib/common/text.hpp"
MCP = "plugins/environments/mcp/mcp.cpp"
BOX_BUILD = "plugins/providers/box/CMakeLists.txt"

SOUND = {
    "sdk/include/wfcore/abi.h": "#include <stddef.h>",
    "framework/CMakeLists.txt": "target_link_libraries(wfcore_features PUBLIC wfcore_core)",
    BASE: "#include <wfcore/abi.h>",
    JUDGE: '#include "base/text.hpp"',
    "framework/endpoints/model/codec.hpp": "",
    RUN: '#include "base/text.hpp" // as for box\nauto key = "mcp";',
    DRIFT: '#include "run/storage/folder.hpp"',
    "framework/features/report/html/page.hpp": '#include "features/drift/diff.hpp"',
    "framework/cli/help.hpp": '#include "features/report/html/page.hpp"',
    COMMON: "#include <wfcore/abi.h>",
    "plugins/lib/rows/rows.hpp": '#include "common/text.hpp"',
    BOX_BUILD: "wfcore_bundle_plugin(box box.cpp)",
    "plugins/providers/box/box.hpp": '#include "common/text.hpp"',
    "plugins/environments/mcp/CMakeLists.txt": "wfcore_bundle_plugin(mcp mcp.cpp)",
    MCP: '#include "text.hpp"',
    "plugins/environments/mcp/text.hpp": "",
}

BREACHES = [
    (BASE, '#include "run/storage/folder.hpp"', "may not include run/storage/folder.hpp"),
    (JUDGE, '#include "endpoints/model/codec.hpp"', "of framework/endpoints"),
    (RUN, '#include "features/drift/diff.hpp"', "of framework/features/drift"),
    (DRIFT, '#include "cli/help.hpp"', "of framework/cli"),
    (DRIFT, '#include "features/report/html/page.hpp"', "in a circle"),
    (RUN, '#include "common/text.hpp"', "of plugins/lib/common"),
    (RUN, 'bool odd = name == "box";', ":3: the framework may not name"),
    (DRIFT, 'bool odd = name == "mcp";', "may not name a plugin"),
    ("framework/extra/new.cpp", "", "framework/extra: give it a place"),
    ("plugins/providers/helper/new.cpp", "", "providers/helper: give it a place"),
    ("framework/CMakeLists.txt", "target_link_libraries(wfcore_core wfcore_features)", "not link"),
    ("sdk/include/wfcore/abi.h", '#include "base/text.hpp"', "sdk may not include"),
    (COMMON, '#include "providers/box/box.hpp"', "common may not include"),
    (COMMON, '#include "rows/rows.hpp"', "in a circle"),
    (MCP, "#include <base/text.hpp>", "of framework/base"),
    (MCP, '#include "../../providers/box/box.hpp"', "providers/box"),
    (MCP, '#include "box.hpp"', "of plugins/providers/box"),
    (BOX_BUILD, "target_link_libraries(box wfcore_core)", "not link"),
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
