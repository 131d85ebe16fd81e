#pragma once

// A plugin that reads what some stack wrote down of its episodes, for `serve --record` and replays.

#include <wfcore/plugin.hpp>

namespace wf {

class Reader : public Plugin {
public:
  /// One record for each episode in the file or folder; see wf_reader_api in abi.h. Throws
  /// Error::unsupported() if it is in another format, and Error::bad_input if it is damaged.
  /// Of a folder's runs, those that ended before `since`, in Unix seconds, are left out.
  virtual Array read(const std::string& path, double since) const = 0;

  template <class Class>
  static void attach_api(wf_plugin& plugin);
};

namespace detail::reader {

inline Json read(Reader& self, const Json& request) {
  const double since = request["since"].is_null() ? 0 : request["since"].number();
  return Object{{"records", self.read(request["path"].string(), since)}};
}

inline constexpr wf_reader_api api{sizeof(wf_reader_api), method<Reader, read>};

} // namespace detail::reader

template <class Class>
void Reader::attach_api(wf_plugin& plugin) {
  plugin.reader = &detail::reader::api;
}

} // namespace wf
