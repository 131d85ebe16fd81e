wfcore_tests(harbor)
add_dependencies(test_harbor wfcore)
