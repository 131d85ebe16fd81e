wfcore_bundle_plugin(kubernetes exec.cpp kubectl.cpp manifests.cpp plugin.cpp startup.cpp)
