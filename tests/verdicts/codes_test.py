"""docs/failure-codes.md has a row for each code in the source, and for no other."""

import re
import unittest

import kit

DEFINITION = re.compile(r'FailureCode \w+\{\s*"([a-z-]+)",\s*CulpritKind::(\w+)')


class Codes(unittest.TestCase):
    def test_each_code_has_a_row_with_its_culprit(self):
        sources = "".join(file.read_text() for file in kit.SOURCE.glob("framework/**/*.[ch]pp"))
        defined = DEFINITION.findall(sources)
        page = (kit.SOURCE / "docs/failure-codes.md").read_text()
        rows = dict(re.findall(r"^\| `([a-z-]+)` \|(.*)", page, re.M))
        self.assertGreater(len(defined), 40)
        for code, culprit in defined:
            with self.subTest(code):
                self.assertIn(culprit, rows.get(code, "no row"))
        self.assertEqual([code for code in rows if f'"{code}"' not in sources], [])


if __name__ == "__main__":
    kit.main()
