# A sanitizer's build is not one to ship.
if(NOT WFCORE_SANITIZE)
  wfcore_python_test("package/the .deb and the tarball are whole, and run the smoke matrix"
    package_test.py)
endif()
