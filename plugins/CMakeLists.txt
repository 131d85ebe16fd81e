# wfcore_bundle_plugin(NAME SOURCE...): a plugin that ships with wfcore.
function(wfcore_bundle_plugin name)
  wfcore_add_plugin(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${WFCORE_PLUGIN_DIR}")
  target_compile_definitions(${name} PRIVATE WFCORE_VERSION="${PROJECT_VERSION}")
  add_dependencies(wfcore ${name})
endfunction()

# wfcore_embed_text(NAME FILE): `#include "FILE.inc"` in the plugin NAME is FILE as a string literal.
function(wfcore_embed_text name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" content)
  file(CONFIGURE OUTPUT "${file}.inc" CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

file(GLOB plugin_lists CONFIGURE_DEPENDS "*/*/CMakeLists.txt")
foreach(list IN LISTS plugin_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
