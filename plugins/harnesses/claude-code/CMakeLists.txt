wfcore_bundle_plugin(claude-code claude_code.cpp)
target_link_libraries(claude-code PRIVATE wfcore_common)
