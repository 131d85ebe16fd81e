file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
wfcore_bundle_plugin(gym ${sources})
wfcore_embed_text(gym serve.py)
target_link_libraries(gym PRIVATE wfcore_bwrap wfcore_http wfcore_records wfcore_task_rows)
