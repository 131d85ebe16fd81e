wfcore_tests(sdk wfcore::sdk)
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

# Plugins that see only the frozen headers of ABI version 1, in build/test-plugins/v1.
set(v1_plugins "${PROJECT_BINARY_DIR}/test-plugins/v1")
file(GLOB v1_sources "v1/plugins/*.c" "v1/plugins/*.cpp")
foreach(source IN LISTS v1_sources)
  cmake_path(GET source STEM stem)
  wfcore_add_plugin(v1-${stem} "${source}")
  target_compile_options(v1-${stem} PRIVATE -O0 -w)
  set_target_properties(v1-${stem} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${v1_plugins}"
    LINK_LIBRARIES "" INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/v1/include")
endforeach()
file(COPY v1/plugins/agent v1/plugins/client DESTINATION "${v1_plugins}")
wfcore_python_test("sdk/version 1 stays frozen, and its plugins and its run still work" v1_test.py)
wfcore_python_test("sdk/plugins in Python have the whole ABI, and need no compiler" python_test.py)
wfcore_python_test("sdk/a plugin in Python that goes wrong is blamed, and leaves no process"
  python_faults_test.py)
wfcore_python_test("sdk/the oldest and the newest Python here run a plugin" python_versions_test.py)
wfcore_python_test("sdk/the templates in Rust pass their checklists" rust_test.py)
