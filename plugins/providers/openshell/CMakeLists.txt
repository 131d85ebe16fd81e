wfcore_bundle_plugin(openshell cli.cpp diagnostics.cpp forward.cpp openshell.cpp policy.cpp)
target_link_libraries(openshell PRIVATE container_provider wfcore_support)
