#include "features/check/provider/provider_trial.hpp"

#include "base/text.hpp"
#include "worker/worker_side.hpp"

#include <random>
#include <thread>

namespace wfcore {

ProviderTrial::ProviderTrial(PluginConfig config, Constraints constraints)
    : config_(std::move(config)), constraints_(std::move(constraints)),
      provider_(std::make_shared<const Instance>(config_)) {}

bool ProviderTrial::has_feature(std::string_view feature) const {
  return constraints_.has_feature(feature);
}

void ProviderTrial::require_feature(const std::string& feature) const {
  skip_unless(has_feature(feature), "missing-feature",
              fmt::format("the feature '{}' is not declared", feature),
              "declare it, if the provider has it");
}

void ProviderTrial::require_room_for(std::size_t sandboxes) const {
  const auto most = constraints_.max_concurrent;
  skip_unless(!most || static_cast<std::size_t>(*most) >= sandboxes, "max-concurrent",
              fmt::format("it needs {} sandboxes at once, and max_concurrent is {}", sandboxes,
                          most.value_or(0)),
              "raise max_concurrent, if the provider allows more");
}

Sandbox& ProviderTrial::plan(SandboxRequest request, std::size_t name_length) {
  JournalEntry entry = record_fresh_name(config_, constraints_, name_length);
  send_event({{"journal", entry.file().string()}});
  request.name = entry.name();
  request.constraints = constraints_;
  // An open network is one item's failure, and must not keep the others from running.
  request.test_network = request.test_network.value_or(false);
  sandboxes_.emplace_back(new Named{std::move(entry), Sandbox(provider_, std::move(request))});
  return sandboxes_.back()->sandbox;
}

Sandbox& ProviderTrial::create(SandboxRequest request) {
  Sandbox& sandbox = plan(std::move(request));
  sandbox.create();
  const Finished made = exec(sandbox, {{"mkdir", "-p", sandbox.workspace(), sandbox.scratch()}});
  expect(made.ok(), fmt::format("mkdir in a new sandbox gave {}: {}", made.ending(),
                                last_words(made.err.tail())));
  return sandbox;
}

Sandbox& ProviderTrial::connect(SandboxRequest request) {
  Sandbox& sandbox = plan(std::move(request));
  sandbox.start([](Fd connection) { write_all(connection.get(), "pong"); });
  return sandbox;
}

Finished ProviderTrial::exec(const Sandbox& sandbox, const Command& command) const {
  return exec_collecting(*provider_, sandbox.name(), command);
}

Finished ProviderTrial::shell(const Sandbox& sandbox, const std::string& script,
                              const Strings& arguments) const {
  Command command{.argv = {"sh", "-c", script, "sh"}, .cwd = sandbox.workspace()};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return exec(sandbox, command);
}

std::string ProviderTrial::must(const Sandbox& sandbox, const std::string& script,
                                const Strings& arguments) const {
  const Finished finished = shell(sandbox, script, arguments);
  expect(finished.ok(), fmt::format("`{}` gave {}: {}", excerpt(script), finished.ending(),
                                    last_words(finished.err.tail())));
  return finished.out.text();
}

bool ProviderTrial::answers(const Sandbox& sandbox) const {
  bool ran = false;
  return !is_refused([&] { ran = exec(sandbox, {{"true"}}).ok(); }) && ran;
}

json::value ProviderTrial::optional(const std::string& name, wf_method method,
                                    const Sandbox* sandbox) const {
  const auto reply = provider_->call_optional(
      name, method, sandbox != nullptr ? json::object{{"name", sandbox->name()}} : json::object());
  skip_unless(reply.has_value(), "missing-method", fmt::format("the provider has no '{}'", name),
              "give it one; it is optional");
  return *reply;
}

bool ProviderTrial::lists(const Sandbox& sandbox) const {
  return has(strings_at(optional("list", api().list, nullptr), "names"), sandbox.name());
}

void ProviderTrial::destroy(const Sandbox& sandbox) const {
  provider_->call("destroy", api().destroy, {{"name", sandbox.name()}});
}

std::string ProviderTrial::diagnostics() const {
  if (sandboxes_.empty()) {
    return "";
  }
  const Sandbox& latest = sandboxes_.back()->sandbox;
  return latest.guest_output() + collect_diagnostics(config_, latest.name());
}

void ProviderTrial::clean_up() {
  std::optional<Error> failure;
  for (; !sandboxes_.empty(); sandboxes_.pop_back()) {
    try {
      sandboxes_.back()->sandbox.destroy();
      sandboxes_.back()->entry.erase();
    } catch (const Error& error) {
      failure = failure.value_or(error);
    }
  }
  if (failure) {
    throw Error(*failure);
  }
}

void expect_same(std::string_view what, std::string_view got, std::string_view wanted) {
  if (got == wanted) {
    return;
  }
  constexpr std::size_t shown = 40;
  const auto at = static_cast<std::size_t>(
      std::mismatch(got.begin(), got.end(), wanted.begin(), wanted.end()).first - got.begin());
  const auto quote = [at](std::string_view text) {
    return dump(json::string(text.substr(at, shown)));
  };
  throw Error::refused(
      fmt::format("{} has {} bytes where {} were expected; from byte {} it is {}, not {}", what,
                  got.size(), wanted.size(), at, quote(got), quote(wanted)));
}

std::string noise(std::size_t size) {
  std::minstd_rand random(static_cast<unsigned>(size));
  std::string bytes(size, '\0');
  for (std::size_t index = 0; index < size; ++index) {
    bytes[index] = static_cast<char>(index < 256 ? index : random() >> 8U);
  }
  return bytes;
}

} // namespace wfcore
