wfcore_tests(office)
