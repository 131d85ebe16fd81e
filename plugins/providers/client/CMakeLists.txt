wfcore_bundle_plugin(client client.cpp command_line.cpp)
target_link_libraries(client PRIVATE wfcore_common wfcore_described)
