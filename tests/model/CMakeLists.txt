wfcore_tests(model wfcore_model)
