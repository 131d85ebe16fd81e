wfcore_tests(protocols)
add_dependencies(test_protocols wfcore)
