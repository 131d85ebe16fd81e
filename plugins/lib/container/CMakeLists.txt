# No plugin: all of the podman and docker plugins but their dialects.
add_library(container_provider STATIC
  client.cpp compose.cpp container_provider.cpp image_note.cpp start_up.cpp task_image.cpp)
target_include_directories(container_provider PUBLIC .)
target_link_libraries(container_provider PUBLIC wfcore::sdk wfcore_support)
set_target_properties(container_provider PROPERTIES POSITION_INDEPENDENT_CODE ON)
