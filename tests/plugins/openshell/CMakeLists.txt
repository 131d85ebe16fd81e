wfcore_tests(openshell)
add_dependencies(test_openshell wfcore)
