wfcore_python_test("stack_agents/Gym's agent servers" gym_agent_test.py)
wfcore_python_test("stack_agents/Harbor's agent classes" harbor_agent_test.py)
