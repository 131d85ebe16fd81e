wfcore_bundle_plugin(a2a card.cpp client.cpp event.cpp items.cpp plugin.cpp)
target_link_libraries(a2a PRIVATE wfcore_protocol)
