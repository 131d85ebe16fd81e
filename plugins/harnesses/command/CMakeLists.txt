wfcore_bundle_plugin(command command.cpp)
target_link_libraries(command PRIVATE wfcore_described)
