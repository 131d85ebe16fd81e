wfcore_tests(harbor)
add_dependencies(test_harbor wfcore)
wfcore_python_test(harbor/containers containers_test.py)
