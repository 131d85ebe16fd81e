# No plugin: what the opencode plugin shares with that of its fork, kilo.
add_library(opencode_family INTERFACE)
target_include_directories(opencode_family INTERFACE .)
target_link_libraries(opencode_family INTERFACE wfcore_common)
