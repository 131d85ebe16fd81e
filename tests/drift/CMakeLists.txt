wfcore_tests(drift wfcore_features)
