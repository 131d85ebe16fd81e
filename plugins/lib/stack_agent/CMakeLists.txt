# No plugin: what the harnesses that run another stack's agents share.
add_library(wfcore_stack_agent STATIC settings.cpp wrapped_program.cpp)
set_target_properties(wfcore_stack_agent PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(wfcore_stack_agent PUBLIC wfcore_common wfcore_described)
# It runs once an episode, so the build's time counts for more than its own.
target_compile_options(wfcore_stack_agent PUBLIC -O0)
