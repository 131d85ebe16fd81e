#include "kit/kit.hpp"

#include <ostream>

namespace wfcore::test {

void check_contains(const std::string& text, const std::string& part, const char* file, int line) {
  if (!contains(text, part)) {
    ADD_FAIL_CHECK_AT(file, line, fmt::format("'{}' is not in: {}", part, text));
  }
}

fs::path source_dir() {
  return WFCORE_SOURCE_DIR;
}

fs::path build_dir() {
  return WFCORE_BUILD_DIR;
}

fs::path workbench_dir() {
  return host_variable("WFCORE_WORKBENCH")
      .value_or((source_dir().parent_path() / "shared/workbench").string());
}

Error error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error;
  }
  FAIL("no error was thrown");
  return Error::broken("");
}

std::vector<json::value> parse_lines(std::string_view text) {
  std::vector<json::value> values;
  for (const std::string_view line : split_lines(text)) {
    values.push_back(parse_json(line));
  }
  return values;
}

} // namespace wfcore::test
