wfcore_tests(matrix wfcore_matrix)
