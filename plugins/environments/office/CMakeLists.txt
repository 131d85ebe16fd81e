wfcore_bundle_plugin(office apps.cpp tasks.cpp plugin.cpp)
