wfcore_tests(sdk)
add_dependencies(test_sdk wfcore)

# The pins hold, and abi.h compiles, in both languages. Nothing here runs.
add_library(abi_layout OBJECT abi_layout.c abi_layout.cpp)
target_link_libraries(abi_layout PRIVATE wfcore::sdk)
set_target_properties(abi_layout PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
add_dependencies(test_sdk abi_layout)

# Bundled plugins as an older and a newer SDK would have built them, in build/test-plugins/SIZE.
foreach(size IN ITEMS shorter longer)
  foreach(wrapped IN ITEMS bubblewrap command workplace)
    set(target ${size}-${wrapped})
    wfcore_add_plugin(${target} resized.c)
    target_compile_definitions(${target} PRIVATE LONGER=$<STREQUAL:${size},longer>
      NAME="resized-${wrapped}" WRAPPED="$<TARGET_FILE:${wrapped}>")
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-plugins/${size}")
    add_dependencies(test_sdk ${target})
  endforeach()
endforeach()
