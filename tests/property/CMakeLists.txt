wfcore_tests(property wfcore_episode wfcore_matrix)
add_dependencies(test_property wfcore faulty-box toy)
