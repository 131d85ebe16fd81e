wfcore_bundle_plugin(local local.cpp)
target_link_libraries(local PRIVATE host_process_provider)
