#include "sandbox/sandbox.hpp"

#include "plugin/worker_side.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <sys/mman.h>

namespace wfcore {
namespace {

constexpr Milliseconds guest_exit_limit = 5s;
/// Where a provider without mounts must let the guest helper be written and run.
constexpr const char* uploaded_guest = "/tmp/wf-guest";

fs::path host_guest() {
  return own_library_dir() / "wf-guest";
}

std::string mounted_guest() {
  return std::string(guest_root) + "/wf-guest";
}

std::string mounted_runtime(const Runtime& runtime) {
  return fmt::format("{}/runtimes/{}", guest_root, runtime.key);
}

void upload_through_exec(const Instance& provider, const std::string& name, const fs::path& source,
                         const std::string& target) {
  const Fd content(checked(::open(source.c_str(), O_RDONLY | O_CLOEXEC), source.c_str()));
  const Fd messages(checked(::memfd_create("upload", MFD_CLOEXEC), "memfd_create"));
  const wf_streams streams{content.get(), messages.get(), messages.get()};
  const Strings argv{"sh", "-c", R"(cat > "$1" && chmod 755 "$1")", "sh", target};
  const json::value reply = provider.call(
      "exec", provider.library().provider.exec,
      {{"name", name}, {"argv", to_json(argv)}, {"env", json::object()}}, {.streams = &streams});
  if (integer_at(reply, "code") != 0) {
    ::lseek(messages.get(), 0, SEEK_SET);
    throw Error::refused(fmt::format("cannot copy the guest helper to {}: {}", target,
                                     last_words(ReadBuffer().read(messages.get()))),
                         "use an image with sh, cat, chmod and a writable /tmp");
  }
}

} // namespace

Sandbox::Sandbox(std::shared_ptr<const Instance> provider, SandboxRequest request)
    : provider_(std::move(provider)), request_(std::move(request)) {}

bool Sandbox::provides(std::string_view feature) const {
  return has(request_.features, feature);
}

json::array Sandbox::mounts() const {
  json::array wanted;
  const auto add = [&wanted](const std::string& source, const std::string& target) {
    wanted.push_back(json::object{{"source", source}, {"target", target}});
  };
  if (provides("mounts")) {
    add(host_guest(), mounted_guest());
    if (request_.runtime) {
      add(request_.runtime->dir, mounted_runtime(*request_.runtime));
      for (const std::string& folder : request_.runtime->host_dirs) {
        add(folder, folder);
      }
    }
  }
  return wanted;
}

void Sandbox::create() {
  const wf_provider_api& api = provider_->library().provider;
  json::object spec{
      {"name", request_.name}, {"image", null_if_empty(request_.image)}, {"mounts", mounts()}};
  if (const auto route = provider_->call_optional("route", api.route)) {
    route_ = DialRoute{listen_on(text_at(*route, "bind")), text_at(*route, "host")};
    spec["route"] = {
        {"host", route_->host}, {"port", route_->listener.port}, {"program", guest_program()}};
  }
  const json::value info = provider_->call("create", api.create, spec);
  workspace_ = text_at(info, "workspace");
  scratch_ = text_at(info, "scratch");
  enter_ = strings_at(info, "enter");
  if (!workspace_.starts_with('/') || !scratch_.starts_with('/')) {
    throw Error::broken(provider_->label() +
                        ": create must give an absolute workspace and scratch");
  }
}

std::string Sandbox::guest_program() const {
  if (provides("host_files")) {
    return host_guest();
  }
  return provides("mounts") ? mounted_guest() : uploaded_guest;
}

void Sandbox::place_guest() const {
  if (guest_program() != uploaded_guest) {
    return;
  }
  const json::object request{
      {"name", request_.name}, {"source", host_guest().string()}, {"target", uploaded_guest}};
  if (!provider_->call_optional("upload", provider_->library().provider.upload, request)) {
    upload_through_exec(*provider_, request_.name, host_guest(), uploaded_guest);
  }
}

void Sandbox::place_runtime() {
  const Runtime& runtime = *request_.runtime;
  runtime_dir_ = provides("host_files") ? runtime.dir.string() : mounted_runtime(runtime);
  if (provides("host_files") || provides("mounts") || guest_->exists(runtime_dir_)) {
    return;
  }
  runtime_dir_ = scratch_ + "/runtime";
  auto reported = Clock::now();
  guest_->put_tree(runtime.dir, runtime_dir_, [&reported] {
    if (Clock::now() - reported > 1s) {
      reported = Clock::now();
      send_event({{"stage", "upload"}});
    }
  });
}

void Sandbox::start(std::function<void(Fd)> serve) {
  create();
  place_guest();
  launch_.emplace(provider_, request_.name, guest_program(), route_ ? &*route_ : nullptr);
  GuestLaunch::Link link = launch_->await_greeting(Clock::now() + request_.timeout);
  if (route_) {
    route_->listener.socket.close();
  }
  origin_ = fmt::format("http://127.0.0.1:{}", link.port);
  guest_.emplace(std::move(link.in), std::move(link.out), std::move(serve));
  guest_->put({workspace_, home(), scratch_ + "/tmp"}, {});
  if (request_.runtime) {
    place_runtime();
  }
}

Command Sandbox::with_defaults(Command command) const {
  command.env.insert({{"HOME", home()},
                      {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                      {"LANG", "C.UTF-8"},
                      {"TMPDIR", scratch_ + "/tmp"}});
  command.cwd = command.cwd.empty() ? workspace_ : resolve(command.cwd);
  return command;
}

std::string Sandbox::resolve(const std::string& path) const {
  return fs::path(workspace_) / path;
}

std::string Sandbox::diagnostics() const {
  std::string text = launch_ ? launch_->last_output() : "";
  try {
    const auto reply = provider_->call_optional(
        "diagnostics", provider_->library().provider.diagnostics, {{"name", request_.name}});
    text += reply ? text_at(*reply, "text") : "";
  } catch (const Error& error) {
    text += fmt::format("the provider gave no diagnostics: {}\n", error.what());
  }
  return text;
}

void Sandbox::disconnect() {
  if (guest_) {
    guest_.reset();
    launch_->ended_by(Clock::now() + guest_exit_limit);
  }
}

void Sandbox::destroy() {
  disconnect();
  destroy_sandbox(*provider_, request_.name);
  if (launch_ && !launch_->ended_by(Clock::now() + guest_exit_limit)) {
    throw Error::refused(fmt::format("{} destroyed {}, but a command still runs in it",
                                     provider_->label(), request_.name),
                         "make the provider's destroy end every exec");
  }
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

} // namespace wfcore
