wfcore_bundle_plugin(gemini-cli gemini_cli.cpp)
