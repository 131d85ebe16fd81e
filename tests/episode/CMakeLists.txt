wfcore_tests(episode wfcore_core)
wfcore_add_plugin(describing-harness describing_harness.cpp)
target_compile_options(describing-harness PRIVATE -O0)
add_dependencies(test_episode describing-harness)
target_compile_definitions(test_episode PRIVATE
  DESCRIBING_HARNESS="$<TARGET_FILE:describing-harness>")
