wfcore_tests(workflow)
