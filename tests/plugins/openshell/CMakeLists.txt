wfcore_tests(openshell wfcore_core)
add_dependencies(test_openshell wfcore)
