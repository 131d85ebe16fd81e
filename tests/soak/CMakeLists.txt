# Python, since these run in namespaces of their own and mostly watch processes and files.
function(wfcore_soak_test name script)
  add_test(NAME "soak/${name}" COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties("soak/${name}" PROPERTIES
    ENVIRONMENT "WFCORE_BUILD_DIR=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

wfcore_soak_test("random kills lose no result, fake no pass and leave nothing" soak.py 300 1)
wfcore_soak_test("a full disk ends the run, and it resumes" full_disk_test.py)
wfcore_soak_test("installs and runs share the cache, however they end" cache_test.py)
