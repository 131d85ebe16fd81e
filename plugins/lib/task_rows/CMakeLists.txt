# Not a plugin: the reading of task rows, compiled into each environment that takes them.
add_library(wfcore_task_rows STATIC rows.cpp)
set_target_properties(wfcore_task_rows PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(wfcore_task_rows PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(wfcore_task_rows PUBLIC wfcore_common)
