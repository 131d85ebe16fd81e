"""Holds the pages, and the examples in --help, to the real command line and the real files."""

import re
import shlex

import kit

PARSE_ONLY = kit.BUILD / "tests/docs/parse_only"
# At the start of a command, perhaps after a prompt, a wrapper or a folder.
COMMAND = r"^ *(?:\$ |source <\(|scripts/with-\S+ (?:as-user )?)?(?:\S*bin/)?wfcore (\S.*)"
# What a synopsis holds in place of a value that the parser checks.
STAND_INS = {"KIND": "harness", "N": "2", "I/N": "1/2", "SHELL": "bash", "COMMAND": "list"}


def arguments_of(line):
    """The words up to the shell's first operator, with every optional part of a synopsis."""
    line = re.sub(r"\[([^]|]*?)( \|[^]]*)?\](\.\.\.)?", r"\1", line)
    line = re.sub(r"(?<=\w)(\|[a-z]+)+", "", line)
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    arguments = []
    for word in words:
        if word[0] in "|&;<>)":
            break
        arguments.append(STAND_INS.get(word, word))
    return arguments


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Docs(kit.Project):
    def refusal(self, line):
        return self.execute(PARSE_ONLY, *arguments_of(line), status=None).stderr

    def check_commands(self, text, place):
        lines = re.findall(COMMAND, text.replace("\\\n", " "), re.M)
        for line in lines:
            with self.subTest(place=place, line=line):
                self.assertEqual(self.refusal(line), "")
        return len(lines)

    def test_a_wrong_command_is_noticed(self):
        for line in ["rn a", "run", "run a [--job N]", "run a --shard 3/2", "diff a b c | cat"]:
            self.assertNotEqual(self.refusal(line), "", line)

    def test_commands_in_blocks_parse(self):
        blocks = [(page, text) for page in kit.pages() for _, text in kit.code_blocks(page)]
        self.assertGreater(sum(self.check_commands(text, page) for page, text in blocks), 40)

    def test_commands_in_sentences_name_real_commands_and_options(self):
        for page in kit.pages():
            for line in re.findall(r"`wfcore\s([^`]+)`", prose(page)):
                with self.subTest(page=page, line=line):
                    self.assertRegex(self.refusal(line), r"^$| is required| required \S+ missing")

    def test_examples_in_the_help_parse(self):
        commands = self.wfcore("complete-word", "").stdout.splitlines()[1:]
        for command in [[], *([line.split()[0]] for line in commands)]:
            examples = self.wfcore(*command, "--help").stdout.split("Examples:")[1]
            self.assertGreater(self.check_commands(examples, command), 0)

    def test_links_lead_to_a_file_and_a_heading(self):
        links = 0
        for page in kit.pages():
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
                links += 1
                target = page.parent / path if path else page
                with self.subTest(page=page, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
        self.assertGreater(links, 50)

    def test_the_repositorys_files_that_are_named_exist(self):
        folders = "scripts|matrices|schemas|framework|deploy|sdk|docs|bench|cmake"
        for page in kit.pages():
            for path in re.findall(rf"(?<=[`\s])(?:{folders})/[\w./-]*\w", page.read_text()):
                with self.subTest(page=page):
                    self.assertTrue((kit.SOURCE / path).exists(), path)


if __name__ == "__main__":
    kit.main()
