# No plugin: what runs plugins that are written in Python. It goes beside the package of sdk/python.
add_library(python_bridge STATIC bridge.cpp message.cpp process.cpp services.cpp)
target_include_directories(python_bridge PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(python_bridge PUBLIC wfcore::sdk wfcore_support Threads::Threads)

add_library(python_entry MODULE entry.cpp)
target_link_libraries(python_entry PRIVATE python_bridge)
target_link_options(python_entry PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:--gc-sections")

add_executable(wf-keeper keeper.cpp)
target_link_libraries(wf-keeper PRIVATE wfcore_support)

set_target_properties(python_bridge python_entry PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(python_entry PROPERTIES
  PREFIX ""
  OUTPUT_NAME bridge
  LIBRARY_OUTPUT_DIRECTORY "${WFCORE_LIB_DIR}/python")
set_target_properties(wf-keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WFCORE_LIB_DIR}/python")
configure_file(start.py "${WFCORE_LIB_DIR}/python/start.py" COPYONLY)
add_dependencies(wfcore python_entry wf-keeper)
