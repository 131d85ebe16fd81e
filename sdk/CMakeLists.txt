add_library(wfcore_sdk INTERFACE)
add_library(wfcore::sdk ALIAS wfcore_sdk)
set_target_properties(wfcore_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(wfcore_sdk INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")

include(cmake/wfcore-plugin.cmake)

add_subdirectory(support)

# What `wfcore new` copies, and what plugins in Python and in Rust are written with.
file(GLOB_RECURSE copied_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  "templates/*" "python/*" "rust/*")
list(FILTER copied_files EXCLUDE REGEX "/(__pycache__|target)/")
foreach(file IN LISTS copied_files)
  configure_file("${file}" "${WFCORE_LIB_DIR}/${file}" COPYONLY)
endforeach()

# Never linked: it puts these sources into compile_commands.json, for the linter and for editors.
file(GLOB sample_sources CONFIGURE_DEPENDS "templates/cpp/*/*.cpp" "examples/*/*.c")
add_library(wfcore_samples OBJECT EXCLUDE_FROM_ALL ${sample_sources})
target_link_libraries(wfcore_samples PRIVATE wfcore::sdk)

# The build tree is a CMake package too, so that what its own `wfcore new` prints works.
set(package "${PROJECT_BINARY_DIR}/lib/cmake/wfcore")
include(CMakePackageConfigHelpers)
# A plugin that was written for an older SDK builds with a newer one.
write_basic_package_version_file("${package}/wfcore-config-version.cmake"
  COMPATIBILITY AnyNewerVersion)
export(TARGETS wfcore_sdk NAMESPACE wfcore:: FILE "${package}/wfcore-targets.cmake")
foreach(file IN ITEMS wfcore-config.cmake wfcore-plugin.cmake plugin.map)
  configure_file("cmake/${file}" "${package}/${file}" COPYONLY)
  install(FILES "cmake/${file}" DESTINATION lib/cmake/wfcore)
endforeach()
install(FILES "${package}/wfcore-config-version.cmake" DESTINATION lib/cmake/wfcore)
install(TARGETS wfcore_sdk EXPORT wfcore-targets)
install(EXPORT wfcore-targets NAMESPACE wfcore:: DESTINATION lib/cmake/wfcore)

configure_file(cmake/wfcore.pc.in wfcore.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/wfcore.pc" DESTINATION lib/pkgconfig)

install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY examples DESTINATION share/wfcore)
