wfcore_tests(sandbox wfcore_core)
add_dependencies(test_sandbox wfcore)
