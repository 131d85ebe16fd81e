# wfcore_add_plugin(TARGET SOURCE...)
#
# Builds TARGET.so so that any wfcore can load it: it exports wf_plugin_entry alone, leaves no
# symbol undefined, and carries its own C++ runtime. It lands in plugins/ under the build
# folder, apart from CMake's own files, so that --plugins-dir can name that folder.
function(wfcore_add_plugin target)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE wfcore::sdk)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${exports}")
  if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/plugins")
  endif()
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_20)
  endif()
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}"
    "LINKER:--no-undefined"
    "LINKER:--gc-sections"
    "$<$<LINK_LANGUAGE:CXX>:-static-libstdc++;-static-libgcc>")
endfunction()
