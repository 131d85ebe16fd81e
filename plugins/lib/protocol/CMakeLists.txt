# Not a plugin: what acp and a2a share.
add_library(wfcore_protocol STATIC harness.cpp peer.cpp web.cpp wire_log.cpp)
set_target_properties(wfcore_protocol PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(wfcore_protocol
  PUBLIC wfcore_common wfcore_http wfcore_described
  PRIVATE Boost::headers Threads::Threads)
# A turn is a few messages, and optimizing Beast would take a minute of every build.
target_compile_options(wfcore_protocol PUBLIC -O0)
