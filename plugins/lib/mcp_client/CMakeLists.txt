# No plugin: a client of MCP servers, for environments.
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_library(wfcore_mcp_client STATIC ${sources})
set_target_properties(wfcore_mcp_client PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_definitions(wfcore_mcp_client PRIVATE WFCORE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wfcore_mcp_client PUBLIC wfcore_common wfcore_http PRIVATE OpenSSL::Crypto)
