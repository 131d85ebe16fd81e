wfcore_bundle_plugin(gym-agent agent_server.cpp gym_agent.cpp resources_server.cpp row.cpp)
target_link_libraries(gym-agent PRIVATE wfcore_protocol wfcore_records wfcore_stack_agent)
wfcore_embed_text(gym-agent start.py)
