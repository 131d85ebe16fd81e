cmake_minimum_required(VERSION 3.20)
project(my-plugin LANGUAGES CXX)

find_package(wfcore REQUIRED)
wfcore_add_plugin(plugin environment.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME my-plugin)
