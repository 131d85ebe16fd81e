cmake_minimum_required(VERSION 3.20)
project(my-plugin LANGUAGES CXX)

find_package(wfcore REQUIRED)
wfcore_add_plugin(plugin harness.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME my-plugin)

# Delete this with agent/, once the plugin names your own package.
configure_file(agent/agent.py plugins/my-plugin/agent.py COPYONLY)
