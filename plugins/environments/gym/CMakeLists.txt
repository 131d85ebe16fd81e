wfcore_bundle_plugin(gym catalog.cpp connection.cpp plugin.cpp verification.cpp)
target_link_libraries(gym PRIVATE wfcore_task_rows wfcore_http)
