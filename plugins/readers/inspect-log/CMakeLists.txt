find_package(LibArchive 3.6 REQUIRED)
wfcore_bundle_plugin(inspect-log inspect_log.cpp)
target_link_libraries(inspect-log PRIVATE wfcore_records LibArchive::LibArchive)
