wfcore_bundle_plugin(docker docker.cpp)
target_link_libraries(docker PRIVATE container_provider)
