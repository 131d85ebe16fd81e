#pragma once

#include "python_bridge/message.hpp"

#include <filesystem>
#include <future>
#include <mutex>
#include <thread>

namespace python_bridge {

/// A plugin's file, and what runs it.
struct Program {
  std::filesystem::path file;
  std::string python; ///< An interpreter, or a virtual environment's folder. Empty is python3.

  bool operator<(const Program& other) const {
    return std::tie(file, python) < std::tie(other.file, other.python);
  }
};

/// lib/wfcore/python, which holds the package and what starts it.
std::filesystem::path python_folder();

/// A plugin's running Python. What it prints goes to the host's log. Any thread may call it.
class Process {
public:
  explicit Process(const Program& program);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Asks it to end, and waits until it has, or wf-keeper has killed it.
  ~Process();

  /// The body of the reply. Throws the plugin's error, or one that says how the process ended.
  std::string call(const wf::Json& head, std::string_view request = {},
                   const wf_streams* streams = nullptr);

  bool ended() const;

private:
  bool send(const wf::Json& head, std::string_view body, const std::vector<int>& descriptors);
  /// Its output and its requests, until it ends.
  void listen();
  /// Logs what it has printed. False at the end of its output.
  bool read_output(bool with_partial_line);
  /// For the end of a message; empty if it printed nothing.
  std::string last_words();
  wf::Error ending();

  Fd link_;
  std::mutex send_mutex_;
  Fd output_;
  std::mutex output_mutex_;
  std::string partial_line_;
  std::string tail_;
  std::shared_future<int> exit_code_;
  std::thread listener_;
};

} // namespace python_bridge
