wfcore_tests(gym wfcore_core)
add_dependencies(test_gym wfcore)
target_compile_definitions(test_gym PRIVATE GYM_PLUGIN="$<TARGET_FILE:gym>")
