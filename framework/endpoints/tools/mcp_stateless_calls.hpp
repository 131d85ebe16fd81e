#pragma once

#include "endpoints/tools/call_stream.hpp"

namespace wfcore {

/// Tool calls in the stateless revision, where a server may send no request. A tool's question
/// ends the response as `input_required`, and the tool waits until the client repeats the call with
/// the answer. So the ledger has one call, however many round trips it takes.
class StatelessCalls {
public:
  using Run = std::function<json::value(const ClientChannel&, const Cancellation&)>;

  ~StatelessCalls() { close(); }

  /// Starts `run`, or goes on with the call that the request's `requestState` names.
  PendingCall serve(const json::value& request, Run run);
  void close() { questions_.close(); }

private:
  struct Call {
    Call(ClientRequests& questions, const json::value& request, Run run);

    json::object identity;
    json::value question;
    bool given_up = false;
    json::object lacking; ///< The capabilities that the tool wanted and the client has not.
    std::shared_ptr<Cancellation> cancellation = std::make_shared<Cancellation>();
    CallStream stream;
  };

  void give_up_waiting();
  std::shared_ptr<Call> take_waiting(const json::value& params);
  json::value next(const std::shared_ptr<Call>& call, const json::value& request);
  json::value ask(const std::shared_ptr<Call>& call, const json::value& request);

  /// With a timeout, because the client may never answer and a waiting tool blocks all other calls.
  ClientRequests questions_{30s};
  std::mutex mutex_;
  std::condition_variable taken_;
  std::map<std::string, std::shared_ptr<Call>> waiting_; ///< By requestState.
};

} // namespace wfcore
