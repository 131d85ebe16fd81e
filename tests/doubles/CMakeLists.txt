# Plugins with faults built in. They land in build/test-plugins/FOLDER.
function(wfcore_test_plugin name folder)
  wfcore_add_plugin(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-plugins/${folder}")
endfunction()

wfcore_test_plugin(faulty-box doubles faulty_box.cpp)
target_link_libraries(faulty-box PRIVATE bubblewrap_provider)
wfcore_test_plugin(toy doubles toy.cpp)
wfcore_test_plugin(conformance-tools conformance conformance_tools.cpp)
wfcore_test_plugin(conformance-suite conformance conformance_suite.cpp)

foreach(fault IN ITEMS wrong_abi crashes_on_load no_entry lacks_methods)
  wfcore_test_plugin(${fault} unloadable unloadable.c)
  string(TOUPPER ${fault} macro)
  target_compile_definitions(${fault} PRIVATE ${macro})
endforeach()
