wfcore_bundle_plugin(codex codex.cpp)
target_link_libraries(codex PRIVATE wfcore_common)
