wfcore_tests(check)
