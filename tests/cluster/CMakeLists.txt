wfcore_tests(cluster)
