wfcore_bundle_plugin(kilo kilo.cpp)
target_link_libraries(kilo PRIVATE opencode_family)
