wfcore_tests(check wfcore_features)
