wfcore_tests(codecs wfcore_model)
