wfcore_tests(property wfcore_core)
add_dependencies(test_property wfcore faulty-box toy)
