set(name "abuse/a rude harness is refused at each limit, and harms no other episode")
add_test(NAME "${name}" COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py")
set_tests_properties("${name}" PROPERTIES
  ENVIRONMENT "WFCORE_BUILD_DIR=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77 TIMEOUT 900)
