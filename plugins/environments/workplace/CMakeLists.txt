find_library(CSV_LIBRARY csv REQUIRED)

# The built-in company and tasks are compiled in, so the plugin is one file that works anywhere.
file(GLOB builtin_files CONFIGURE_DEPENDS "builtin/*")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtin_files})
set(entries "")
foreach(path IN LISTS builtin_files)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" content)
  string(APPEND entries "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_files.inc CONTENT "@entries@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS "*.cpp" "input/*.cpp" "tools/*.cpp")
wfcore_bundle_plugin(workplace ${sources})
target_include_directories(workplace PRIVATE
  "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(workplace PRIVATE wfcore_task_rows "${CSV_LIBRARY}")
