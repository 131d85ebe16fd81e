wfcore_bundle_plugin(acp client.cpp connection.cpp items.cpp plugin.cpp)
target_link_libraries(acp PRIVATE wfcore_protocol)
