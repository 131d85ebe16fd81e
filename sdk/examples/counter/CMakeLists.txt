cmake_minimum_required(VERSION 3.20)
project(counter LANGUAGES C)

find_package(wfcore REQUIRED)
wfcore_add_plugin(counter counter.c)
