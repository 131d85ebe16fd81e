wfcore_tests(sandbox wfcore_sandbox)
