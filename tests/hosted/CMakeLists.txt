wfcore_python_test("hosted/episodes survive a hosted service, by calls and by a port" hosted_test.py)
wfcore_python_test("hosted/the checklist and real harnesses pass, and uploads fill the link"
  whole_test.py)
