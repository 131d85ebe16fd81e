#pragma once

#include "base/json.hpp"
#include "sandbox/guest_connection.hpp"

namespace wfcore {

/// The wf_agent of a driven harness: sockets to its program's standard streams and ports.
class AgentLink {
public:
  AgentLink(Guest& guest, GuestProcess& process, bool by_stdio);
  AgentLink(const AgentLink&) = delete;
  AgentLink& operator=(const AgentLink&) = delete;
  ~AgentLink() { process_.tap({}); }

  const wf_agent* handle() const { return &handle_; }
  bool by_stdio() const { return by_stdio_; }
  /// Set before each turn. The plugin calls it from its own thread.
  std::function<bool()> model_asked;
  /// What is behind the handle's functions of these names. Any of the plugin's threads may call.
  std::function<json::value(const json::value& request)> call;
  std::function<json::value(const json::value& request)> verify;

  /// Moves bytes to and from the program, and says whether `done` became readable. Returns early at
  /// the deadline, on an interrupt, or if `wake` is readable.
  bool carry(int done, Clock::time_point deadline, int wake);
  /// Ends the standard streams, and any wait for a port. Connections end with the program.
  void cut();

private:
  template <auto Service>
  static wf_status lent(const wf_agent* self, wf_bytes request, wf_sink reply);

  Fd connect(int port);
  void pass_input();
  void pass_output();
  void close_what_has_ended();

  Guest& guest_;
  GuestProcess& process_;
  bool by_stdio_;
  wf_agent handle_;
  Fd stdio_;
  bool input_open_;
  std::string unsent_;
  Pipe alive_ = make_pipe(); ///< Its writing end is closed when the program has ended.

  Fd plugins_stdio_;
};

} // namespace wfcore
