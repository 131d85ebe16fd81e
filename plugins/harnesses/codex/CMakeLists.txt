wfcore_bundle_plugin(codex codex.cpp)
