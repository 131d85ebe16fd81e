# One test, so that Chromium starts once. Debian's Python is the one that has python3-selenium.
add_test(NAME "html/report.html in Chromium"
  COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/page_test.py")
set_tests_properties("html/report.html in Chromium" PROPERTIES
  ENVIRONMENT "WFCORE_BUILD_DIR=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77 TIMEOUT 600)
