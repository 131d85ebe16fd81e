wfcore_python_test("mutation/no harmful change on the wire passes, and no harmless one fails"
  judge_test.py)
set_tests_properties("mutation/no harmful change on the wire passes, and no harmless one fails"
  PROPERTIES TIMEOUT 3600)
