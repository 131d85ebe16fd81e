"""Holds today's wfcore to what v1/ froze: the headers, plugins built from them, and a run."""

import hashlib
import json
import re
import shutil
from collections import Counter
from xml.etree import ElementTree

import kit

V1 = kit.SOURCE / "tests/sdk/v1"
PLUGINS = ("--plugins-dir", kit.BUILD / "test-plugins/v1")
FROZEN_DIGEST = "15a18b6ae226f67c880605e119314e319c378538a8e86748412d8ed6d1d9fe0c"


def declarations(header):
    """Each struct's members by its name, and every other declaration, without comments."""
    text = re.sub(r"/\*.*?\*/", " ", header, flags=re.S).replace("\\\n", " ")
    macros = re.findall(r"^#define .*", text, re.M)
    text = re.sub(r'^#.*|extern "C" \{|^\}$', "", text, flags=re.M)
    struct, enum = r"struct (\w+) \{(.*?)\}", r"enum \{(.*?)\}"

    def squeezed(items):
        return ["".join(item.split()) for item in items if item.strip()]

    structs = {name: squeezed(body.split(";")) for name, body in re.findall(struct, text, re.S)}
    constants = ",".join(re.findall(enum, text, re.S)).split(",")
    others = re.sub(f"{struct}|{enum}", "", text, flags=re.S).split(";")
    return structs, set(squeezed(macros + constants + others))


def breaks(frozen, today):
    """The names and declarations of `frozen` that `today` does not keep."""
    (old_structs, old_others), (structs, others) = declarations(frozen), declarations(today)
    broken = sorted(old_others - others)
    for name, old in old_structs.items():
        members = structs.get(name, [])
        if old != (members[: len(old)] if old[0] == "size_tstruct_size" else members):
            broken.append(name)
    return broken


def verdicts(lines):
    """In version 1's run only skips have a code."""
    keys = ("status", "seam", "reward", "state_digest", "calls")
    return {
        line["id"]: [line[key] for key in keys] + [line["status"] == "skip" and line["code"]]
        for line in lines
    }


class Headers(kit.Project):
    frozen = (V1 / "include/wfcore/abi.h").read_text()

    def test_nothing_frozen_was_edited(self):
        digest = hashlib.sha256()
        for file in sorted(path for path in V1.rglob("*") if path.is_file()):
            digest.update(f"{file.relative_to(V1)}\0".encode() + file.read_bytes())
        self.assertEqual(digest.hexdigest(), FROZEN_DIGEST, "undo the change to tests/sdk/v1")

    def test_abi_h_only_grew_at_the_ends_of_structs(self):
        today = (kit.SOURCE / "sdk/include/wfcore/abi.h").read_text()
        self.assertEqual(breaks(self.frozen, today), [])

    def test_growth_is_told_from_a_break(self):
        for old, new, broken in [
            ("} wf_harness_api;", "wf_method more; } wf_harness_api;", []),
            ("WF_UNSUPPORTED = 4", "WF_UNSUPPORTED = 4, WF_MORE = 5", []),
            ("wf_method phrase;", "wf_method more; wf_method phrase;", ["wf_harness_api"]),
            ("wf_method upload;", "", ["wf_provider_api"]),
            ("uint32_t mode,", "uint64_t mode,", ["wf_sandbox"]),
            ("} wf_streams;", "int more; } wf_streams;", ["wf_streams"]),
            ("WF_BROKEN = 3", "WF_BROKEN = 5", ["WF_BROKEN=3"]),
            ("int32_t wf_status", "int64_t wf_status", ["typedefint32_twf_status"]),
            ("VERSION 1u", "VERSION 2u", ["#defineWF_ABI_VERSION1u"]),
        ]:
            self.assertIn(old, self.frozen)
            self.assertEqual(breaks(self.frozen, self.frozen.replace(old, new)), broken, new)

    def test_the_plugins_were_built_without_todays_headers(self):
        commands = json.loads((kit.BUILD / "compile_commands.json").read_text())
        theirs = [entry["command"] for entry in commands if entry["file"].startswith(str(V1))]
        self.assertEqual(len(theirs), 5)
        for command in theirs:
            self.assertNotIn(str(kit.SOURCE / "sdk/include"), command)

    def test_the_plugins_sources_still_compile_with_todays_headers(self):
        check = ("-fsyntax-only", "-I", kit.SOURCE / "sdk/include")
        self.execute("c++", "-std=c++20", *check, *V1.glob("plugins/*.cpp"))
        self.execute("cc", *check, *V1.glob("plugins/*.c"))


class Runs(kit.Project):
    def setUp(self):
        super().setUp()
        shutil.copy(V1 / "matrix.toml", self.folder)
        self.old = shutil.copytree(V1 / "run", self.folder / "old")
        self.stored = kit.results(self.old)

    def check_kept(self, run, stored):
        """Each stored line is there, with every value that it had."""
        lines = {line["id"]: line for line in kit.results(run)}
        self.assertEqual(len(kit.results(run)), len(self.stored))
        for line in stored:
            self.assertEqual({key: lines[line["id"]][key] for key in line}, line)

    def test_the_plugins_pass_together_as_they_did(self):
        self.wfcore(*PLUGINS, "run", "matrix.toml", "--out", "new", status=1)
        lines = kit.results(self.folder / "new")
        self.assertEqual(verdicts(lines), verdicts(self.stored))
        ours = [line for line in lines if line["id"].startswith("v1-provider/v1-")]
        self.assertEqual([(line["status"], line["reward"]) for line in ours], [("pass", 1)] * 4)
        self.wfcore("diff", "old", "new")

    def test_report_shows_all_of_the_stored_run(self):
        self.assertEqual(self.wfcore("report", "old", status=1).stderr, "")
        cases = list(ElementTree.parse(self.old / "junit.xml").iter("testcase"))
        self.assertEqual(len(cases), len(self.stored))
        self.assertEqual(sum(case.find("failure") is not None for case in cases), 1)
        self.assertIn("team-quits", (self.old / "summary.md").read_text())
        page = (self.old / "report.html").read_text()
        for text in ["add_note", "giving up", "once is enough", "exec.exit-codes"]:
            self.assertIn(text, page)
        statuses = Counter(line["status"] for line in self.stored)
        self.assertEqual(statuses, {"pass": 5, "fail": 1, "xfail": 1, "skip": 2})

    def test_a_copy_by_report_loses_nothing(self):
        self.wfcore("report", "old", "--out", "copy", status=1)
        self.check_kept(self.folder / "copy", self.stored)
        for file in self.old.glob("episodes/**/harness.stderr"):
            copy = self.folder / "copy" / file.relative_to(self.old)
            self.assertEqual(copy.read_text(), file.read_text())

    def test_diff_sees_what_fails_in_it(self):
        self.wfcore(*PLUGINS, "run", "matrix.toml", "--out", "new", "--only", "*/v1-harness/*")
        said = self.wfcore("diff", "new", "old", "--json", status=None).stdout
        self.assertIn("v1-provider/quits/v1-environment/tools/scripted/milk", said)

    def test_resume_keeps_its_results_and_runs_the_rest(self):
        kept = [line for line in self.stored if line["harness"] != "v1-driven"]
        (self.old / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in kept))
        self.wfcore(*PLUGINS, "run", "matrix.toml", "--out", "old", "--resume", status=1)
        self.check_kept(self.old, [line for line in kept if line["status"] != "skip"])
        self.assertEqual(verdicts(kit.results(self.old)), verdicts(self.stored))

    def test_failed_takes_its_failure(self):
        plan = self.wfcore(*PLUGINS, "plan", "matrix.toml", "--failed", "old", "--json").stdout
        self.assertEqual([line["harness"] for line in kit.parse_lines(plan)], ["quits"])


if __name__ == "__main__":
    kit.main()
