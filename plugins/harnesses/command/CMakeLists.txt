wfcore_bundle_plugin(command command.cpp)
