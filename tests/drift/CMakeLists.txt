wfcore_tests(drift wfcore_run)
