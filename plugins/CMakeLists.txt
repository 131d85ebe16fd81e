# wfcore_bundle_plugin(NAME SOURCE...): a plugin that ships with wfcore.
function(wfcore_bundle_plugin name)
  wfcore_add_plugin(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${WFCORE_PLUGIN_DIR}")
  target_compile_definitions(${name} PRIVATE WFCORE_VERSION="${PROJECT_VERSION}")
  add_dependencies(wfcore ${name})
endfunction()

file(GLOB plugin_lists CONFIGURE_DEPENDS "*/*/CMakeLists.txt")
foreach(list IN LISTS plugin_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
