wfcore_bundle_plugin(gemini-cli gemini_cli.cpp)
target_link_libraries(gemini-cli PRIVATE wfcore_common)
