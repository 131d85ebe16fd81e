# wfcore_library(NAME FOLDER...): one static library from the sources under these folders.
function(wfcore_library name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/guest/program/")
  if(NOT name STREQUAL "guest")
    list(FILTER sources EXCLUDE REGEX "/sandbox/guest/")
  endif()
  add_library(wfcore_${name} STATIC ${sources})
  target_include_directories(wfcore_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

wfcore_library(base base)
target_link_libraries(wfcore_base
  PUBLIC wfcore::sdk wfcore_url boost_json fmt::fmt OpenSSL::Crypto Threads::Threads
  PRIVATE boost_process_library)
target_compile_definitions(wfcore_base PUBLIC WFCORE_VERSION="${PROJECT_VERSION}")

wfcore_library(guest sandbox/guest)
target_link_libraries(wfcore_guest PUBLIC wfcore_support PRIVATE Boost::headers)
# The guest is uploaded for each episode, and Beast would be most of it.
set_source_files_properties(sandbox/guest/websocket/websocket.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-Os>;-ffunction-sections;-fdata-sections")

wfcore_library(core domain plugin worker matrix plan install sandbox endpoints episode judge run)
target_link_libraries(wfcore_core
  PUBLIC wfcore_base wfcore_guest wfcore_http httplib::httplib PkgConfig::toml ${CMAKE_DL_LIBS}
  PRIVATE zstd_library)
target_compile_definitions(wfcore_core PRIVATE VALIJSON_USE_EXCEPTIONS)

wfcore_library(features features)
target_link_libraries(wfcore_features PUBLIC wfcore_core pugixml::pugixml)
include(features/report/html/page/embed.cmake)
configure_file(features/check/defaults.toml "${WFCORE_LIB_DIR}/checks/defaults.toml" COPYONLY)

file(GLOB guest_sources CONFIGURE_DEPENDS "sandbox/guest/program/*.cpp")
add_executable(wf-guest ${guest_sources})
target_link_libraries(wf-guest PRIVATE wfcore_guest zstd_library)
target_link_options(wf-guest PRIVATE -static -s "LINKER:--gc-sections")
set_target_properties(wf-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WFCORE_LIB_DIR}")

add_executable(wf-worker cli/worker/main.cpp)
target_link_libraries(wf-worker PRIVATE wfcore_features)
# Symbols are then looked up once, in the fork server, and not again in each worker.
target_link_options(wf-worker PRIVATE "LINKER:-z,now")
set_target_properties(wf-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WFCORE_LIB_DIR}")

wfcore_library(cli cli)
target_link_libraries(wfcore_cli PUBLIC wfcore_features)
foreach(shell IN ITEMS bash zsh fish)
  configure_file(cli/completion/wfcore.${shell} "${WFCORE_LIB_DIR}/completion/wfcore.${shell}"
    COPYONLY)
endforeach()
foreach(format IN ITEMS result run)
  configure_file(../schemas/${format}.schema.json
    "${PROJECT_BINARY_DIR}/share/wfcore/schemas/${format}.schema.json" COPYONLY)
endforeach()

add_executable(wfcore cli/main.cpp)
target_link_libraries(wfcore PRIVATE wfcore_cli)
add_dependencies(wfcore wf-guest wf-worker)
set_target_properties(wfcore PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WFCORE_BIN_DIR}")
