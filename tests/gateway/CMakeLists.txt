wfcore_python_test("gateway/each loss is blamed on the side that caused it" blame_test.py)
wfcore_python_test("gateway/episodes share one, and its troubles are clear" running_test.py)
wfcore_python_test("gateway/real harnesses behind LiteLLM and Gym's model server" real_test.py)
