# No plugin: what the apptainer and local plugins share.
add_library(host_process_provider STATIC host_process_provider.cpp)
target_include_directories(host_process_provider PUBLIC .)
target_link_libraries(host_process_provider PUBLIC sandbox_folder)
set_target_properties(host_process_provider PROPERTIES POSITION_INDEPENDENT_CODE ON)
