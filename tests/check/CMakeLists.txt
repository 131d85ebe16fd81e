wfcore_tests(check wfcore_check)
