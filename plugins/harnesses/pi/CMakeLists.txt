wfcore_bundle_plugin(pi pi.cpp)
