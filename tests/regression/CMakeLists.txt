wfcore_tests(regression)
