# toml++ is used as headers only: its shared library would bring a second C++ runtime.
wfcore_bundle_plugin(harbor
  config.cpp dockerfile.cpp ignored_files.cpp plugin.cpp reward.cpp solution.cpp task_folder.cpp
  trial.cpp)
target_link_libraries(harbor PRIVATE wfcore_common)
