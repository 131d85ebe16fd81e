wfcore_bundle_plugin(own-tasks own_tasks.cpp)
target_link_libraries(own-tasks PRIVATE wfcore_task_rows)
