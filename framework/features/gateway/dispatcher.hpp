#pragma once

#include "domain/gateway.hpp"

#include <memory>

namespace wfcore {

/// A gateway's upstream: one URL on the loopback for all episodes of a run. It hands each request
/// to the worker whose harness caused it; see endpoints/model/gateway/dispatcher_line.hpp.
class Dispatcher {
public:
  /// Throws std::system_error.
  Dispatcher();
  ~Dispatcher();

  const DispatcherAddress& address() const { return address_; }
  /// The gateway's WF_MODEL_URL.
  const std::string& url() const { return url_; }
  /// "POST /v1/embeddings: 404" for the gateway's first few requests that no model saw.
  Strings refusals() const;

private:
  struct Parts;

  DispatcherAddress address_;
  std::string url_;
  std::unique_ptr<Parts> parts_;
};

} // namespace wfcore
