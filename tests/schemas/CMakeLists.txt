wfcore_python_test("schemas/the matrix's agrees with wfcore" matrix_schema_test.py)
wfcore_python_test("schemas/real runs fit those of the results" results_schema_test.py)
