wfcore_bundle_plugin(reference reference.cpp)

# Static, so that it runs in any image.
add_executable(reference-agent agent/main.cpp agent/http.cpp agent/mcp.cpp agent/schema.cpp
  agent/shell.cpp agent/task_messages.cpp)
target_link_libraries(reference-agent PRIVATE boost_json wfcore_support)
target_link_options(reference-agent PRIVATE -static -s "LINKER:--gc-sections")
set_target_properties(reference-agent PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${WFCORE_PLUGIN_DIR}/reference")
target_sources(reference-agent PRIVATE agent/stdio_server.cpp)
add_dependencies(reference reference-agent)
