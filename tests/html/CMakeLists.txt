# One test, so that Chromium starts once.
wfcore_python_test("html/report.html in Chromium" page_test.py)
