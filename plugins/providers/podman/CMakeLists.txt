wfcore_bundle_plugin(podman podman.cpp)
target_link_libraries(podman PRIVATE container_provider)
