pkg_check_modules(eval_archive REQUIRED IMPORTED_TARGET libzip>=1.7 libzstd)
wfcore_bundle_plugin(inspect-log eval_archive.cpp inspect_log.cpp)
target_link_libraries(inspect-log PRIVATE wfcore_records PkgConfig::eval_archive)
