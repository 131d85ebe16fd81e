wfcore_tests(containers wfcore_core)
add_dependencies(test_containers wfcore)
