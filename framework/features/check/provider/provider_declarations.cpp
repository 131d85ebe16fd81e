#include "features/check/provider/provider_trial.hpp"

#include "base/text.hpp"

namespace wfcore {
namespace {

/// Fails with the measured limit unless the provider takes `declared`, or `assumed` where it
/// declares no limit. It is known to take `least`.
void expect_limit(const ProviderTrial& trial, const char* constraint, std::size_t least,
                  std::size_t assumed, std::size_t most,
                  const std::function<bool(std::size_t)>& takes) {
  const auto declared = integer_at(encode(trial.constraints()), constraint);
  const std::size_t limit =
      std::min(declared ? static_cast<std::size_t>(*declared) : assumed, most);
  if (takes(limit)) {
    return;
  }
  expect(least < limit && takes(least),
         fmt::format("the provider does not even take {}", std::min(least, limit)));
  std::size_t good = least;
  for (std::size_t bad = limit; bad - good > 1;) {
    const std::size_t middle = good + (bad - good) / 2;
    (takes(middle) ? good : bad) = middle;
  }
  throw Error::refused(
      fmt::format("{} is {}, but the measured limit is {}", constraint,
                  declared ? "declared as " + std::to_string(*declared) : "not declared", good),
      fmt::format("declare {} = {}", constraint, good));
}

/// Whether the command runs and prints `wanted`. A provider may refuse it in any way.
bool prints(const ProviderTrial& trial, const Sandbox& sandbox, const Command& command,
            const std::string& wanted) {
  bool right = false;
  return !is_refused([&] { right = trial.exec(sandbox, command).out.text() == wanted; }) && right;
}

void name_length(ProviderTrial& trial) {
  expect_limit(trial, "name_max_length", 4, 63, NameMaker::longest, [&](std::size_t length) {
    Sandbox& sandbox = trial.plan({}, length);
    const bool taken = !is_refused([&] { sandbox.create(); }) && trial.answers(sandbox);
    is_refused([&] { trial.destroy(sandbox); });
    return taken;
  });
}

void argument_size(ProviderTrial& trial) {
  const Sandbox& sandbox = trial.create();
  expect_limit(
      trial, "max_argument_bytes", 64, 100000, std::size_t{1} << 20, [&](std::size_t size) {
        return prints(trial, sandbox, {{"sh", "-c", "printf ${#0}", std::string(size, 'x')}},
                      std::to_string(size));
      });
}

void input_size(ProviderTrial& trial) {
  constexpr std::size_t most = std::size_t{8} << 20;
  const Sandbox& sandbox = trial.create();
  expect_limit(trial, "max_input_bytes", 64, most, most, [&](std::size_t size) {
    return prints(trial, sandbox, {.argv = {"wc", "-c"}, .input = std::string(size, 'x')},
                  fmt::format("{}\n", size));
  });
}

void line_breaks(ProviderTrial& trial, const std::string& where, const Command& command) {
  Strings allowed = trial.constraints().line_breaks;
  skip_unless(has(allowed, where), "not-declared",
              fmt::format("line_breaks does not list {}", where),
              "list it, if the provider takes them");
  std::erase(allowed, where);
  expect(prints(trial, trial.create(), command, "a\nb\n"),
         fmt::format("a line break in {} is refused or changed", where),
         "declare line_breaks = " + dump(to_json(allowed)));
}

void concurrency(ProviderTrial& trial) {
  const auto declared = trial.constraints().max_concurrent;
  skip_unless(declared.has_value(), "not-declared", "max_concurrent is not declared",
              "declare it, if the provider has a limit");
  for (std::size_t made = 0; made < std::min<std::size_t>(*declared, 8); ++made) {
    expect(!is_refused([&] { trial.create(); }),
           fmt::format("max_concurrent is declared as {}, but the measured limit is {}", *declared,
                       made),
           fmt::format("declare max_concurrent = {}", made));
  }
}

/// `script` takes an amount. The small one shows that it is the limit that stops the large one.
void expect_enforced(ProviderTrial& trial, const std::string& feature, ResourceLimits limits,
                     const std::string& script, const std::string& small,
                     const std::string& large) {
  trial.require_feature(feature);
  const Sandbox& sandbox = trial.create({.limits = limits});
  trial.must(sandbox, script, {small});
  expect(!trial.shell(sandbox, script, {large}).ok(),
         fmt::format("`{}` succeeded for {}, past the limit", script, large),
         fmt::format("enforce the limit, or do not declare '{}'", feature));
}

} // namespace

ProviderItems declaration_items() {
  return {
      {"declared.name-length", "a name of name_max_length is accepted; without one, a name of 63",
       name_length},
      {"declared.name-pattern", "names that are generated for name_pattern are accepted",
       [](ProviderTrial& trial) {
         for (const std::size_t length : {15, 9, 6}) {
           Sandbox& sandbox = trial.plan({}, length);
           expect(!is_refused([&] { sandbox.create(); }),
                  "create refused the name " + sandbox.name(),
                  "declare a name_pattern and name_max_length that the provider takes");
           trial.destroy(sandbox);
         }
       }},
      {"declared.argument-size",
       "an argument of max_argument_bytes arrives; without one, of 100,000", argument_size},
      {"declared.input-size", "input of max_input_bytes arrives; without one, of 8 MiB",
       input_size},
      {"declared.line-breaks-in-arguments", "an argument may hold line breaks",
       [](ProviderTrial& trial) {
         line_breaks(trial, "arguments", {{"printf", "%s", "a\nb\n"}});
       }},
      {"declared.line-breaks-in-variables", "a variable may hold line breaks",
       [](ProviderTrial& trial) {
         line_breaks(trial, "variables",
                     {.argv = {"sh", "-c", R"(printf %s "$TEXT")"}, .env = {{"TEXT", "a\nb\n"}}});
       }},
      {"declared.concurrency", "max_concurrent sandboxes, up to 8, exist at once", concurrency},
      {"declared.memory-limit", "memory_mb = 64 stops a process of 256 MB",
       [](ProviderTrial& trial) {
         expect_enforced(trial, "memory_limit", {.memory_mb = 64},
                         R"(head -c "$1" /dev/zero | tail > /dev/null)", "1000000", "256000000");
       }},
      {"declared.process-limit", "max_processes = 48 stops 150 processes",
       [](ProviderTrial& trial) {
         expect_enforced(trial, "process_limit", {.max_processes = 48},
                         R"(set -e; for i in $(seq "$1"); do sleep 2 > /dev/null 2>&1 & done)", "3",
                         "150");
       }},
      {"declared.host-usr", "the feature host_usr shows the host's /usr", [](ProviderTrial& trial) {
         trial.require_feature("host_usr");
         const Command listing{.argv = {"ls", "/usr/bin"}, .env = {{"LC_ALL", "C"}}};
         expect_same("the listing of /usr/bin", trial.exec(trial.create(), listing).out.text(),
                     run_process(listing).out.text());
       }}};
}

} // namespace wfcore
