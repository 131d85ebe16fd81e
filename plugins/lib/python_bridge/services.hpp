#pragma once

// What the plugin's process asks of the host: masking, and the handles that came with a call.

#include "python_bridge/message.hpp"

namespace python_bridge {

/// Lends a call's sandbox, client and agent to the process. It knows them by id().
class Loan {
public:
  explicit Loan(const wf_call& call);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  /// Waits for any use that is under way. A later one gets an error.
  ~Loan();

  std::int64_t id() const { return id_; }

private:
  std::int64_t id_;
};

/// Does what a request of the process asks for, and sends the reply.
void serve_request(const Message& request) noexcept;

} // namespace python_bridge
