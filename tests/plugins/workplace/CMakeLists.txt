wfcore_tests(workplace wfcore_core)
add_dependencies(test_workplace workplace)
target_compile_definitions(test_workplace PRIVATE WORKPLACE_PLUGIN="$<TARGET_FILE:workplace>")
