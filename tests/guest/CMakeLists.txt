wfcore_tests(guest wfcore_guest)
