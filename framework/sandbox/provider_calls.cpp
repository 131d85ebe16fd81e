#include "sandbox/provider_calls.hpp"

#include "base/text.hpp"
#include "support/fd.hpp"
#include "worker/worker.hpp"
#include "worker/worker_side.hpp"

#include <poll.h>

#include <future>

namespace wfcore {
namespace {

constexpr Milliseconds diagnostics_limit = 8s;

/// Reads both pipes until `returned` is readable and they are empty. They need not end, since a
/// process that the provider left may hold them.
void collect_output(const Fd& out, const Fd& err, const Fd& returned, Finished& finished) {
  ReadBuffer buffer;
  // Bounded, in case that process keeps writing. A pipe holds 1 MiB at most.
  for (int last_reads = 16; last_reads > 0;) {
    std::array<pollfd, 3> events{
        {{out.get(), POLLIN, 0}, {err.get(), POLLIN, 0}, {returned.get(), POLLIN, 0}}};
    TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1));
    last_reads -= events[2].revents != 0 ? 1 : 0;
    if (events[0].revents != 0) {
      finished.out.append(buffer.read(out.get()));
    }
    if (events[1].revents != 0) {
      finished.err.append(buffer.read(err.get()));
    }
  }
}

} // namespace

int exec_on(const Instance& provider, const std::string& name, const Command& command,
            wf_streams streams) {
  const json::value reply = provider.call("exec", provider.library().provider.exec,
                                          {{"name", name},
                                           {"argv", to_json(command.argv)},
                                           {"env", to_json(command.env)},
                                           {"cwd", null_if_empty(command.cwd)}},
                                          {.streams = &streams});
  const auto code = integer_at(reply, "code");
  if (!code) {
    throw Error::broken(provider.label() + ", in exec: the reply has no code");
  }
  return static_cast<int>(*code);
}

Finished exec_collecting(const Instance& provider, const std::string& name,
                         const Command& command) {
  // Input comes by a pipe, since some clients pass on no other kind.
  Pipe in = make_pipe();
  [[maybe_unused]] const auto feeding =
      std::async(std::launch::async, [&command, end = std::move(in.write)]() mutable {
        write_all(end.get(), command.input);
        end.close();
      });
  const Fd input = std::move(in.read);
  const Pipe out = make_pipe();
  const Pipe err = make_pipe();
  Finished finished{.out = Output(command.output_limit), .err = Output(command.output_limit)};
  Pipe returned = make_pipe();
  auto collecting = std::async(
      std::launch::async, [&] { collect_output(out.read, err.read, returned.read, finished); });
  {
    const Fd closed_on_return = std::move(returned.write);
    finished.code =
        exec_on(provider, name, command, {input.get(), out.write.get(), err.write.get()});
  }
  collecting.get();
  return finished;
}

std::string words_of(const Finished& finished) {
  return last_words((trim(finished.err.tail()).empty() ? finished.out : finished.err).tail());
}

bool upload_file(const Instance& provider, const std::string& name, const fs::path& source,
                 const std::string& target) {
  if (provider.call_optional("upload", provider.library().provider.upload,
                             {{"name", name}, {"source", source.string()}, {"target", target}})) {
    return true;
  }
  const auto mode = static_cast<unsigned>(fs::status(source).permissions() & fs::perms::all);
  const Finished copy = exec_collecting(provider, name,
                                        {.argv = {"sh", "-c", R"(cat > "$1" && chmod "$2" "$1")",
                                                  "sh", target, fmt::format("{:o}", mode)},
                                         .input = read_file(source)});
  if (!copy.ok()) {
    throw Error::refused(fmt::format("cannot copy a file to {}: {}", target, words_of(copy)),
                         "use an image with sh, cat, chmod and a writable /tmp");
  }
  return false;
}

void destroy_sandbox(const Instance& provider, const std::string& name) {
  const wf_provider_api& api = provider.library().provider;
  provider.call("destroy", api.destroy, {{"name", name}});
  const auto listed = provider.call_optional("list", api.list);
  if (listed && has(strings_at(*listed, "names"), name)) {
    throw Error::refused(fmt::format("{} still lists {} after destroy", provider.label(), name),
                         "make the provider's destroy return only once the sandbox is gone");
  }
}

std::string collect_diagnostics(const PluginConfig& provider, const std::string& name) {
  if (load_library(provider).provider.diagnostics == nullptr) {
    return "";
  }
  send_event({{"stage", "diagnose"}});
  const WorkerOutcome outcome =
      run_worker(DiagnosticsJob{provider, name}, {.silence_limit = diagnostics_limit});
  return outcome.reply ? decode<std::string>(*outcome.reply)
                       : fmt::format("no diagnostics: {}\n", outcome.error->what());
}

void serve_destroy(const DestroyJob& job) {
  destroy_sandbox(Instance(job.provider), job.name);
}

std::string serve_diagnostics(const DiagnosticsJob& job) {
  const Instance provider(job.provider);
  const auto reply = provider.call_optional("diagnostics", provider.library().provider.diagnostics,
                                            {{"name", job.name}});
  return reply ? text_at(*reply, "text") : "";
}

} // namespace wfcore
