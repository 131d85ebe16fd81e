cmake_minimum_required(VERSION 3.20)
project(my-plugin LANGUAGES CXX)

find_package(wfcore REQUIRED)
wfcore_add_plugin(plugin provider.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME my-plugin)

# Delete this with stand-in.sh, once the plugin calls your own CLI.
configure_file(stand-in.sh plugins/my-plugin/stand-in.sh COPYONLY)
