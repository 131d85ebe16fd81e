# No plugin: other stacks' accounts of an episode, for readers and for the harnesses of those stacks.
add_library(wfcore_records STATIC atif.cpp gym_rollout.cpp record.cpp)
set_target_properties(wfcore_records PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(wfcore_records PUBLIC wfcore_common)
