wfcore_tests(runtime wfcore_core)
wfcore_python_test("runtime/a package's code runs only in a sandbox" package_code_test.py)
