# No plugin: runs one of Harbor's agent classes, for harbor-agent and terminus-2.
add_library(wfcore_harbor_bridge STATIC bridge.cpp terminus.cpp)
set_target_properties(wfcore_harbor_bridge PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(wfcore_harbor_bridge PUBLIC wfcore_protocol wfcore_records)
wfcore_embed_text(wfcore_harbor_bridge bridge.py)
