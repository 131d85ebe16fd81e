wfcore_tests(report wfcore_features)
