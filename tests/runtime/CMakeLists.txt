wfcore_tests(runtime wfcore_runtime)
