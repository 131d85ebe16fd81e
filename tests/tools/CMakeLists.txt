wfcore_tests(tools wfcore_core)
