wfcore_bundle_plugin(terminus-2 terminus_2.cpp)
target_link_libraries(terminus-2 PRIVATE wfcore_harbor_bridge)
