wfcore_tests(live wfcore_model wfcore_report)
