#include "domain/live_model.hpp"

#include <regex.h>

#include <array>

namespace wfcore {

std::optional<UrlParts> split_url(const std::string& url) {
  regex_t pattern;
  ::regcomp(&pattern,
            R"(^(https?://([A-Za-z0-9._-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?)(/[^?#[:space:]]*)?$)",
            REG_EXTENDED);
  std::array<regmatch_t, 2> groups{};
  const bool fits = ::regexec(&pattern, url.c_str(), groups.size(), groups.data(), 0) == 0;
  ::regfree(&pattern);
  if (!fits) {
    return std::nullopt;
  }
  const auto origin_size = static_cast<std::size_t>(groups[1].rm_eo);
  std::string path = url.substr(origin_size);
  path.erase(path.find_last_not_of('/') + 1);
  return UrlParts{url.substr(0, origin_size), path};
}

} // namespace wfcore
