wfcore_tests(mcp)
add_dependencies(test_mcp wfcore)
