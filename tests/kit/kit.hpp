#pragma once

// What every test may use.

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

#include <doctest/doctest.h>

/// Ends the case as skipped, not passed, and says why.
#define SKIP_UNLESS(condition, reason)                                                             \
  if (!(condition)) {                                                                              \
    return wfcore::test::note_skip(reason);                                                        \
  }

/// Shows the whole text when it fails.
#define CHECK_CONTAINS(text, part) wfcore::test::check_contains(text, part, __FILE__, __LINE__)

namespace wfcore::test {

void note_skip(const std::string& reason);
void check_contains(const std::string& text, const std::string& part, const char* file, int line);

fs::path source_dir();
fs::path build_dir();
/// WorkBench's files: $WFCORE_WORKBENCH, or shared/workbench beside the checkout. May not exist.
fs::path workbench_dir();
inline constexpr const char* no_workbench =
    "WorkBench's files are absent; set WFCORE_WORKBENCH to their folder";

/// Open to other users, since some tests run as one.
struct TempDir : TemporaryFolder {
  TempDir() : TemporaryFolder("wfcore-test-") { fs::permissions(path(), fs::perms{0755}); }
};

/// The Error that `body` throws. Fails the test if it throws none.
Error error_of(const std::function<void()>& body);

std::vector<json::value> parse_lines(std::string_view text);

} // namespace wfcore::test

template <>
struct doctest::StringMaker<boost::json::value> {
  static String convert(const boost::json::value& value) { return wfcore::dump(value).c_str(); }
};

template <>
struct doctest::StringMaker<wfcore::Strings> {
  static String convert(const wfcore::Strings& texts) { return wfcore::join(texts).c_str(); }
};
