wfcore_tests(tools wfcore_tools)
