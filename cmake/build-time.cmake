# What makes a first build quick. It is read after the last target is defined, so that a new target
# needs nothing of its own.

# The targets under a folder that compile something.
function(wfcore_list_targets folder variable)
  get_directory_property(defined DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  set(found)
  foreach(target IN LISTS defined)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY")
      list(APPEND found ${target})
    endif()
  endforeach()
  foreach(child IN LISTS children)
    wfcore_list_targets("${child}" below)
    list(APPEND found ${below})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# The sources of one folder are compiled as one file, which parses and optimizes the libraries'
# templates once. So two files of a folder cannot both have a local name: that fails in every build,
# and never by the luck of a batch. Tests stay apart, since they are not optimized.
function(wfcore_unite_by_folder target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${base}")
    cmake_path(GET source PARENT_PATH folder)
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${folder}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" DIRECTORY "${base}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

if(WFCORE_UNITY)
  foreach(top IN ITEMS sdk/support framework plugins)
    wfcore_list_targets("${PROJECT_SOURCE_DIR}/${top}" targets)
    foreach(target IN LISTS targets)
      wfcore_unite_by_folder(${target})
    endforeach()
  endforeach()
endif()

# wfcore_headers(NAME [FRAMEWORK]): a target that precompiles the headers which most files include.
function(wfcore_headers name)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cpp")
  target_precompile_headers(${name} PRIVATE <algorithm> <charconv> <chrono> <cmath>
    <condition_variable> <filesystem> <fstream> <functional> <map> <memory> <mutex> <optional> <set>
    <sstream> <string> <thread> <variant> <vector>)
  if("FRAMEWORK" IN_LIST ARGN)
    target_precompile_headers(${name} PRIVATE <boost/json.hpp> <fmt/format.h>)
    target_link_libraries(${name} PRIVATE boost_json fmt::fmt)
  endif()
endfunction()

# Only for g++, which reads a header as text where its precompiled form does not fit the flags.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  wfcore_headers(framework_headers FRAMEWORK)
  wfcore_headers(test_headers FRAMEWORK)
  target_compile_options(test_headers PRIVATE -O0)
  wfcore_headers(plugin_headers)
  set_target_properties(plugin_headers PROPERTIES POSITION_INDEPENDENT_CODE ON)

  wfcore_list_targets("${PROJECT_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(position_independent ${target} POSITION_INDEPENDENT_CODE)
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${folder}")
    if(folder MATCHES "^framework" AND NOT target MATCHES "guest")
      set(headers framework_headers)
    elseif(folder MATCHES "^(plugins|sdk/support)" AND position_independent)
      set(headers plugin_headers)
    elseif(target MATCHES "^(test|fuzz)_" AND NOT target STREQUAL "test_headers")
      set(headers test_headers)
    else()
      continue()
    endif()
    target_precompile_headers(${target} REUSE_FROM ${headers})
    target_compile_options(${target} PRIVATE -fpch-preprocess) # for ccache
    set_property(TARGET ${target} PROPERTY PCH_WARN_INVALID OFF)
  endforeach()
endif()
