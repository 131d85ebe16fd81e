wfcore_bundle_plugin(kubernetes
  exec.cpp kubectl.cpp manifests.cpp network_check.cpp plugin.cpp startup.cpp)
target_link_libraries(kubernetes PRIVATE container_provider wfcore_support)

# Static, so that it runs in any image.
add_executable(wf-netprobe netprobe/main.cpp)
target_link_options(wf-netprobe PRIVATE -static -s "LINKER:--gc-sections")
set_target_properties(wf-netprobe PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${WFCORE_PLUGIN_DIR}/kubernetes")
add_dependencies(kubernetes wf-netprobe)
