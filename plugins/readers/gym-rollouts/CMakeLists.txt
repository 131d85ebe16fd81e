wfcore_bundle_plugin(gym-rollouts gym_rollouts.cpp)
target_link_libraries(gym-rollouts PRIVATE wfcore_records)
