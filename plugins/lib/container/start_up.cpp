#include "start_up.hpp"

#include "compose_program.hpp"
#include "conventions.hpp"
#include "image_note.hpp"

#include <fstream>
#include <thread>

namespace container {

VariablesFile::VariablesFile(const wf::StringMap& variables) : file_(wfcore::make_memory_file()) {
  for (const auto& [name, value] : variables) {
    const std::string assignment = std::string(name).append("=").append(value);
    if (assignment.find_first_of("\r\n") == assignment.npos) {
      wfcore::write_all(file_.get(), assignment + "\n");
    } else {
      options_.push_back("--env=" + assignment);
    }
  }
  if (!variables.empty()) {
    options_.push_back("--env-file=" + path_for_children(file_));
  }
}

std::string resolver_file() {
  const auto file = notes_folder() / "resolv.conf";
  if (std::error_code absent; std::filesystem::file_size(file, absent) == 0 || absent) {
    std::ofstream(file, std::ios::app) << "nameserver 192.0.2.53\n";
    std::filesystem::permissions(file, static_cast<std::filesystem::perms>(0644));
  }
  return file;
}

void await_entrypoint(const Client& client, const std::string& name) {
  constexpr const char* script = R"(
tries=50
until [ $((tries -= 1)) = 0 ] || grep -qsa '^sleep.infinity' /proc/[0-9]*/cmdline; do sleep 0.1; done
sleep 1)";
  if (!client.attempt({"exec", "--user=0:0", name, "sh", "-c", script}).ok()) {
    client.require_up();
    const wf::Finished logs = client.attempt({"logs", "--tail=10", name});
    throw wf::Error::refused("the image's entrypoint has ended: " + trimmed(logs.out + logs.err),
                             "end the entrypoint with: exec \"$@\"");
  }
}

void await_health(const Client& client, const wf::SandboxSpec& spec, const wf::Json& check) {
  using namespace std::chrono_literals;
  wf::Strings test = check["Test"].strings();
  if (test.size() < 2) {
    return;
  }
  wf::Strings command{"exec", spec.name};
  add(command, test.front() == "CMD-SHELL" ? wf::Strings{"sh", "-c"} : wf::Strings());
  command.insert(command.end(), test.begin() + 1, test.end());
  const std::chrono::duration<double, std::nano> patience(
      static_cast<double>(check["StartPeriod"].integer_or(0)) +
      static_cast<double>(check["Retries"].integer_or(3)) *
          static_cast<double>(check["Interval"].integer_or(std::chrono::nanoseconds(30s).count())));
  const auto began = std::chrono::steady_clock::now();
  for (wf::Finished tried = client.run(command, 30s); !tried.ok();
       tried = client.run(command, 30s)) {
    const auto waited = std::chrono::steady_clock::now() - began;
    if (waited > patience || waited > spec.image_timeout || wf::cancelled()) {
      client.require_up();
      throw wf::Error::refused("the image's HEALTHCHECK fails: " + trimmed(tried.out + tried.err),
                               "make the image's entrypoint start what it checks");
    }
    std::this_thread::sleep_for(500ms);
  }
}

} // namespace container
