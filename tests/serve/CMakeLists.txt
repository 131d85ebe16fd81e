wfcore_python_test("serve/many conversations share one URL" conversations_test.py)
wfcore_python_test("serve/the command, its addresses and bad input" command_test.py)
wfcore_python_test("serve/a stack's record is audited" record_test.py)
wfcore_python_test("serve/other stacks' records are replays" replay_test.py)
