add_library(wfcore_sdk INTERFACE)
add_library(wfcore::sdk ALIAS wfcore_sdk)
target_include_directories(wfcore_sdk INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

include(cmake/wfcore-plugin.cmake)
