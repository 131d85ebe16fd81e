wfcore_bundle_plugin(sandbox-class plugin.cpp)
target_link_libraries(sandbox-class PRIVATE python_bridge)
add_dependencies(sandbox-class wf-keeper)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "wfcore_classes/*.py")
foreach(module IN LISTS modules)
  configure_file("${module}" "${WFCORE_LIB_DIR}/python/${module}" COPYONLY)
endforeach()
configure_file(sandbox_class.py "${WFCORE_LIB_DIR}/python/sandbox_class.py" COPYONLY)
