wfcore_tests(runtime wfcore_core)
