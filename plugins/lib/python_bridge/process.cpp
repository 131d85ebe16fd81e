#include "python_bridge/process.hpp"

#include "python_bridge/services.hpp"

#include <dlfcn.h>
#include <poll.h>

#include <csignal>
#include <cstring>

namespace python_bridge {
namespace {

namespace fs = std::filesystem;

/// The host tells of an interrupt only when it is asked.
constexpr int interrupt_poll_ms = 100;
constexpr std::size_t longest_line = 65536;
/// Far more is kept than is shown, so that a secret is whole when it is masked.
constexpr std::size_t kept_output = 16384;
constexpr std::size_t shown_output = 400;
constexpr int cannot_start = 127;

std::string interpreter_of(const std::string& python) {
  if (python.empty()) {
    return "python3";
  }
  std::error_code ignored;
  const bool is_folder = python.starts_with('/') && fs::is_directory(python, ignored);
  return is_folder ? (fs::path(python) / "bin/python").string() : python;
}

std::string ending_in_words(int code) {
  const char* signal = code > 128 ? ::sigabbrev_np(code - 128) : nullptr;
  return signal != nullptr ? std::string("crashed with SIG") + signal
                           : "ended with exit status " + std::to_string(code);
}

} // namespace

fs::path python_folder() {
  // This code is in a library in that folder, or in plugins/ beside it.
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&python_folder), &library);
  return fs::canonical(library.dli_fname).parent_path().parent_path() / "python";
}

Process::Process(const Program& program) {
  auto [ours, theirs] = wfcore::make_socket_pair();
  wfcore::Pipe output = wfcore::make_pipe();
  link_ = std::move(ours);
  output_ = std::move(output.read);
  wfcore::set_nonblocking(output_.get());
  const fs::path folder = python_folder();
  const wf::Command command{.argv = {folder / "wf-keeper", interpreter_of(program.python), "-u",
                                     folder / "start.py", program.file}};
  const auto run = [command](Fd link, Fd printed) {
    return wf::run(command, {link.get(), printed.get(), printed.get()}).code;
  };
  exit_code_ = std::async(std::launch::async, run, std::move(theirs), std::move(output.write));
  listener_ = std::thread([this] { listen(); });
}

Process::~Process() {
  ::shutdown(link_.get(), SHUT_WR);
  exit_code_.wait();
  ::shutdown(link_.get(), SHUT_RD); // A daemon that it forked may hold the other end.
  listener_.join();
}

bool Process::ended() const {
  return exit_code_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool Process::send(const wf::Json& head, std::string_view body,
                   const std::vector<int>& descriptors) {
  const std::lock_guard lock(send_mutex_);
  return send_message(link_, head, body, descriptors);
}

void Process::listen() {
  std::array<pollfd, 2> events{{{link_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
  for (bool told = false;;) {
    const bool idle = ::poll(events.data(), events.size(), interrupt_poll_ms) == 0;
    if ((idle || events[1].revents != 0) && !read_output(idle)) {
      events[1].fd = -1;
    }
    if (!told && wf::cancelled()) {
      told = true;
      send(wf::Object{{"method", "cancel"}}, {}, {});
    }
    if (!idle && events[0].revents != 0) {
      std::optional<Message> request = receive_message(link_);
      if (!request) {
        break;
      }
      std::thread([asked = std::move(*request)] { serve_request(asked); }).detach();
    }
  }
  read_output(true);
}

bool Process::read_output(bool with_partial_line) {
  const std::lock_guard lock(output_mutex_);
  wfcore::ReadBuffer buffer;
  const std::string_view bytes = buffer.read(output_.get()); // as much as a pipe holds
  tail_ += bytes;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kept_output));
  partial_line_ += bytes;
  if (const std::size_t end = partial_line_.rfind('\n'); end != std::string::npos) {
    wf::log(std::string_view(partial_line_).substr(0, end));
    partial_line_.erase(0, end + 1);
  }
  if (!partial_line_.empty() && (with_partial_line || partial_line_.size() > longest_line)) {
    wf::log(std::exchange(partial_line_, ""));
  }
  return !buffer.ended();
}

std::string Process::last_words() {
  read_output(true);
  const std::lock_guard lock(output_mutex_);
  std::string words = wf::masked(tail_);
  words.erase(words.find_last_not_of(" \t\r\n") + 1);
  if (words.size() > shown_output) {
    words.erase(0, words.size() - shown_output);
    words.replace(0, words.find('\n') + 1, "…");
  }
  for (std::size_t at = 0; (at = words.find('\n', at)) != std::string::npos;) {
    words.replace(at, 1, " | ");
  }
  return words.empty() ? "" : "; it last printed: " + words;
}

wf::Error Process::ending() {
  ::shutdown(link_.get(), SHUT_WR); // If it only lost the link, wf-keeper now ends it.
  const int code = exit_code_.get();
  return wf::Error::broken("the plugin's Python " + ending_in_words(code) + last_words(),
                           code == cannot_start
                               ? "install Python 3.10 or later, or name it in the setting 'python'"
                               : "correct the plugin, or name another interpreter in 'python'");
}

std::string Process::call(const wf::Json& head, std::string_view request,
                          const wf_streams* streams) {
  auto [ours, theirs] = wfcore::make_socket_pair();
  std::vector<int> passed{theirs.get()};
  if (streams != nullptr) {
    passed.insert(passed.end(), {streams->in, streams->out, streams->err});
  }
  const bool sent = send(head, request, passed);
  theirs.close();
  std::optional<Message> reply = sent ? receive_message(ours) : std::nullopt;
  if (!reply) {
    throw ending();
  }
  const wf::Json& outcome = reply->head;
  const auto status = static_cast<wf_status>(outcome["status"].integer());
  if (status == WF_OK) {
    return std::move(reply->body);
  }
  std::string message = outcome["message"].string_or();
  if (outcome["traceback"].is_string()) { // The plugin did not mean to raise this.
    message += last_words();
    wf::log(outcome["traceback"].string());
  }
  throw wf::Error(status, message, outcome["fix"].string_or(), outcome["setting"].string_or());
}

} // namespace python_bridge
