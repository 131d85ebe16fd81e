# The HTTP client of the framework, and of every plugin that needs one.
add_library(wfcore_http STATIC call.cpp socket.cpp)
set_target_properties(wfcore_http PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(wfcore_http
  PUBLIC wfcore::sdk wfcore_url
  PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
# An episode sends a few messages, and optimizing Asio and Beast is slow.
target_compile_options(wfcore_http PRIVATE -O0)
