wfcore_bundle_plugin(openshell cli.cpp diagnostics.cpp openshell.cpp policy.cpp)
