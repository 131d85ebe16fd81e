wfcore_tests(secrets wfcore_core)

wfcore_add_plugin(locked-box locked_box.cpp)
target_link_libraries(locked-box PRIVATE bubblewrap_provider)
target_compile_options(locked-box PRIVATE -O0)
set_target_properties(locked-box PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-plugins/secrets")

wfcore_python_test("secrets/no canary reaches an output or another's sandbox" canary_test.py)
wfcore_python_test("secrets/variables, digests and stored runs" settings_test.py)
