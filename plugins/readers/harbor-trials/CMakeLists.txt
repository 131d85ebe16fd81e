wfcore_bundle_plugin(harbor-trials harbor_trials.cpp)
target_link_libraries(harbor-trials PRIVATE wfcore_records)
