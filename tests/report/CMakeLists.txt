wfcore_tests(report wfcore_run)
