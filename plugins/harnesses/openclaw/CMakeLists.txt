wfcore_bundle_plugin(openclaw openclaw.cpp)
