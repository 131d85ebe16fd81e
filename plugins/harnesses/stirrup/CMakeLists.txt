wfcore_bundle_plugin(stirrup stirrup.cpp)
wfcore_embed_text(stirrup driver.py)
