wfcore_bundle_plugin(hermes hermes.cpp)
