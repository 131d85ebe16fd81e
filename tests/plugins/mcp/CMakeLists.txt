wfcore_tests(mcp wfcore_core)
add_dependencies(test_mcp wfcore)
target_compile_definitions(test_mcp PRIVATE MCP_PLUGIN="$<TARGET_FILE:mcp>")
