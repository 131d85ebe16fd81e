"""Checks that dependencies point one way: plugins -> sdk <- framework.

Usage: check_layers.py [ROOT]. Prints each breach with its place, and exits with 1 if there is one.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may use those before it.
FRAMEWORK_ORDER = [
    "support",
    "guest",
    "http",
    "plugin",
    "runtime",
    "model",
    "tools",
    "matrix",
    "sandbox",
    "episode",
    "report",
    "run",
    "check",
    "cli",
]

# No plugins, but libraries. Each may use those before it, and any plugin may use them all.
HELPER_ORDER = [
    "common",
    "environments/task_rows",
    "harnesses/described",
    "harnesses/opencode_family",
    "harnesses/protocol",
    "providers/container",
    "providers/sandbox_folder",
    "providers/host_process",
]

# These plugins' names mean other things too, so only a comparison with one counts as naming it.
PLAIN_WORDS = {"command", "local", "mcp", "reference"}
# Examples of commands that are only printed for the user: a file, and the names that it may hold.
EXEMPT = {"framework/cli/help.cpp": ".*", "framework/cli/upkeep_commands.cpp": "docker"}

INCLUDE = re.compile(r'#\s*include\s*(["<])([^">\n]+)[">]')
STRING_OR_COMMENT = re.compile(
    r'R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|(?P<comment>//[^\n]*|/\*.*?\*/)',
    re.DOTALL,
)
TARGET = re.compile(r"(?:add_library|add_executable|wfcore_bundle_plugin)\(([\w-]+)")
LINK = re.compile(r"target_link_libraries\([\w${}-]+([^)]*)\)")


def unit_of(file: Path) -> str:
    """The SDK, a framework folder, a plugin, a helper, or else the top folder."""
    depth = {"framework": 2, "plugins": 3}.get(file.parts[0], 1)
    return "/".join(file.parent.parts[: 2 if file.parts[1:2] == ("common",) else depth])


def usable_from(unit: str) -> set[str]:
    top, _, name = unit.partition("/")
    order = {"framework": FRAMEWORK_ORDER, "plugins": HELPER_ORDER}.get(top, [])
    below = order[: order.index(name)] if name in order else order
    return {"sdk", unit} | {f"{top}/{other}" for other in below}


def code_of(file: Path) -> str:
    """Without comments, but with their line breaks."""

    def kept(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found["comment"] else found[0]

    return STRING_OR_COMMENT.sub(kept, file.read_text())


def place_of(file: Path, found: re.Match[str]) -> str:
    line = found.string.count("\n", 0, found.start()) + 1
    return f"{file}:{line}"


def files_in(*folders: str) -> list[Path]:
    return sorted(file for top in folders for file in Path(top).rglob("*") if file.is_file())


def include_breaches(sources: list[Path]) -> Iterator[str]:
    owners: dict[str, set[str]] = {}  # by each way to write a file's path
    for file in files_in("sdk", "framework", "plugins", "tests"):
        for start in range(len(file.parts)):
            owners.setdefault("/".join(file.parts[start:]), set()).add(unit_of(file))
    for file in sources:
        unit = unit_of(file)
        for found in INCLUDE.finditer(code_of(file)):
            beside = os.path.normpath(file.parent / found[2])
            is_system = found[1] == "<" and "/" not in found[2]
            units = None if is_system else owners.get(beside) or owners.get(found[2])
            if units and not units & usable_from(unit):
                yield f"{place_of(file, found)}: {unit} may not include {found[2]} of {min(units)}"


def link_breaches(lists: list[Path]) -> Iterator[str]:
    owners = {f"wfcore_{folder}": f"framework/{folder}" for folder in FRAMEWORK_ORDER}
    owners |= {name: unit_of(file) for file in lists for name in TARGET.findall(file.read_text())}
    for file in lists:
        unit = unit_of(file)
        for found in LINK.finditer(file.read_text()):
            for target in found[1].split():
                if owners.get(target, unit) not in usable_from(unit):
                    yield f"{place_of(file, found)}: {unit} may not link {target}"


def naming_breaches(sources: list[Path], plugins: set[str]) -> Iterator[str]:
    distinct = "|".join(name.replace("-", "[-_ ]?") for name in sorted(plugins - PLAIN_WORDS))
    plain = '"(?:{})"'.format("|".join(sorted(PLAIN_WORDS)))
    pattern = rf"(?<![a-z])(?:{distinct})(?![a-z])|[=!]= {plain}|{plain} [=!]="
    for file in sources:
        for found in re.finditer(pattern, code_of(file), re.IGNORECASE):
            if not re.fullmatch(EXEMPT.get(str(file), ""), found[0]):
                yield f"{place_of(file, found)}: the framework may not name a plugin: {found[0]}"


def breaches() -> Iterator[str]:
    files = files_in("sdk", "framework", "plugins")
    sources = [file for file in files if file.suffix in {".c", ".h", ".cpp", ".hpp"}]
    lists = [
        file
        for file in files
        if file.name == "CMakeLists.txt" and unit_of(file).startswith("plugins/")
    ]
    plugins = {file.parent for file in lists if "wfcore_bundle_plugin(" in file.read_text()}
    declared = {"sdk", *map(str, plugins)}
    declared |= {f"framework/{folder}" for folder in FRAMEWORK_ORDER}
    declared |= {f"plugins/{helper}" for helper in HELPER_ORDER}
    if not plugins:
        yield f"{Path.cwd()}: there is no plugin here"
        return
    for unit in sorted({unit_of(file) for file in sources} - declared):
        yield f"{unit}: give it a place in tests/layering/check_layers.py"
    yield from include_breaches(sources)
    yield from link_breaches(lists)
    core = [file for file in sources if file.parts[0] == "framework"]
    yield from naming_breaches(core, {folder.name for folder in plugins})


def main() -> int:
    os.chdir(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).resolve().parents[2])
    found = list(breaches())
    print("\n".join(found) or "layers: clean")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
