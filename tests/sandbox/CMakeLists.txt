wfcore_tests(sandbox wfcore_core)
