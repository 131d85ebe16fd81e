file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
wfcore_bundle_plugin(mcp ${sources})
target_link_libraries(mcp PRIVATE wfcore_bwrap wfcore_mcp_client OpenSSL::Crypto)
