wfcore_tests(matrix wfcore_core)
