wfcore_tests(support)
