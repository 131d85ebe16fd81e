wfcore_tests(live wfcore_features)
