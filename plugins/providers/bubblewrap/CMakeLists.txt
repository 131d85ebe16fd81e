wfcore_bundle_plugin(bubblewrap bubblewrap.cpp sandbox_folder.cpp)
