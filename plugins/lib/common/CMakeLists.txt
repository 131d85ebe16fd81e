# No plugin: text and input files, for plugins of any kind.
add_library(wfcore_common STATIC source.cpp text.cpp)
set_target_properties(wfcore_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(wfcore_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(wfcore_common PUBLIC wfcore::sdk wfcore_url)
