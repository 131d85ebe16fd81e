wfcore_bundle_plugin(mini-swe mini_swe.cpp)
wfcore_embed_text(mini-swe driver.py)
