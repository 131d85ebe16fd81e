wfcore_bundle_plugin(terminus-2 terminus_2.cpp)
wfcore_embed_text(terminus-2 driver.py)
