# No plugin: the folder that is a sandbox to the providers that have no daemon.
add_library(sandbox_folder STATIC sandbox_folder.cpp marked_processes.cpp)
target_include_directories(sandbox_folder PUBLIC .)
target_link_libraries(sandbox_folder PUBLIC wfcore::sdk wfcore_support)
set_target_properties(sandbox_folder PROPERTIES POSITION_INDEPENDENT_CODE ON)
