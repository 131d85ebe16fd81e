wfcore_tests(model wfcore_core)
