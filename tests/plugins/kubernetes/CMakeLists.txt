wfcore_tests(kubernetes)
target_sources(test_kubernetes PRIVATE cluster.cpp)
target_include_directories(test_kubernetes PRIVATE "${PROJECT_SOURCE_DIR}/plugins/providers")
