# A library of its own, because the tests derive faulty providers from it.
add_library(bubblewrap_provider STATIC bubblewrap.cpp)
target_include_directories(bubblewrap_provider PUBLIC .)
target_link_libraries(bubblewrap_provider PUBLIC sandbox_folder wfcore_bwrap)
target_compile_definitions(bubblewrap_provider PRIVATE WFCORE_VERSION="${PROJECT_VERSION}")
set_target_properties(bubblewrap_provider PROPERTIES POSITION_INDEPENDENT_CODE ON)

wfcore_bundle_plugin(bubblewrap plugin.cpp)
target_link_libraries(bubblewrap PRIVATE bubblewrap_provider)
