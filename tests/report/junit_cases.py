"""Checks a JUnit file's totals, and prints the end of each case's name with its elements."""

import sys
from xml.etree import ElementTree

root = ElementTree.parse(sys.argv[1]).getroot()
(suite,) = root
for total, path in [
    ("tests", "testcase"),
    ("failures", "testcase/failure"),
    ("errors", "testcase/error"),
    ("skipped", "testcase/skipped"),
]:
    assert int(suite.get(total)) == len(suite.findall(path)), total
    assert root.get(total) in (None, suite.get(total)), total
for case in suite:
    print(case.get("name").split("/")[-1] + ":", *[part.tag for part in case.iter()][1:])
