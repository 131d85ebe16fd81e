# Not a plugin: what the plugins that run bubblewrap share.
add_library(wfcore_bwrap STATIC arguments.cpp hidden_folders.cpp)
set_target_properties(wfcore_bwrap PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(wfcore_bwrap PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(wfcore_bwrap PUBLIC wfcore::sdk)
