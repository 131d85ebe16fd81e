wfcore_python_test("stacks/Inspect, as the page says" inspect_test.py)
wfcore_python_test("stacks/NeMo Gym, as the page says" gym_test.py)
wfcore_python_test("stacks/Harbor, as the page says" harbor_test.py)
