wfcore_bundle_plugin(claude-code claude_code.cpp)
