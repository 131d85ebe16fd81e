# find_package(wfcore) gives the headers as wfcore::sdk, and the function wfcore_add_plugin.
include("${CMAKE_CURRENT_LIST_DIR}/wfcore-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/wfcore-plugin.cmake")
