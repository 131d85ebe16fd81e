// The entry point of every test program. It tells ctest of each case, and makes sure that a case
// that was skipped or never ran does not count as passed.

#define DOCTEST_CONFIG_IMPLEMENT
#include "kit/kit.hpp"

#include <csignal>
#include <fstream>

namespace {

constexpr int skipped_status = 77;
unsigned cases_run = 0;
bool skipped = false;

struct Counter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& test) override {
    ++cases_run;
    ConsoleReporter::test_case_start(test);
  }
};
REGISTER_REPORTER("counter", 1, Counter);

std::string as_filter(std::string name) {
  // A comma would separate two filters.
  std::replace(name.begin(), name.end(), ',', '?');
  return name;
}

int write_ctest(const std::string& suite, const std::string& file) {
  std::ofstream out(file);
  for (const auto& test : doctest::detail::getRegisteredTests()) {
    const std::string name = fmt::format("[==[{}/{}]==]", suite, test.m_name);
    out << fmt::format("add_test({} [==[{}]==] [==[--test-case={}]==])\n", name,
                       wfcore::own_executable().string(), as_filter(test.m_name))
        << fmt::format("set_tests_properties({} PROPERTIES SKIP_RETURN_CODE {} TIMEOUT 900)\n",
                       name, skipped_status);
  }
  return out.good() ? 0 : 1;
}

} // namespace

void wfcore::test::note_skip(const std::string& reason) {
  skipped = true;
  fmt::print("SKIPPED: {}\n", reason);
}

int main(int argc, char** argv) {
  if (argc == 4 && std::string_view(argv[1]) == "--write-ctest") {
    return write_ctest(argv[2], argv[3]);
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  doctest::Context context(argc, argv);
  context.setOption("reporters", "counter");
  const int status = context.run();
  if (status != 0 || context.shouldExit()) {
    return status;
  }
  if (cases_run == 0) {
    fmt::print("no test case matches\n");
    return 1;
  }
  return skipped ? skipped_status : 0;
}
