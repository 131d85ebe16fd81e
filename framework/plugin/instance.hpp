#pragma once

#include "plugin/library.hpp"

#include <functional>

namespace wfcore {

/// What a call may carry beside its request.
struct CallExtras {
  const wf_streams* streams = nullptr;
  const wf_sandbox* sandbox = nullptr;
  const wf_client* client = nullptr;
  const wf_agent* agent = nullptr;
};

/// A plugin with its settings. A status other than WF_OK is thrown as an Error.
class Instance {
public:
  explicit Instance(const PluginConfig& config);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  const Library& library() const { return library_; }
  std::string label() const { return library_.manifest.label(); }
  void* self() const { return self_; }

  /// `name` is the method's, for messages.
  json::value call(std::string_view name, wf_method method, const json::object& request = {},
                   CallExtras extras = {}) const;
  /// Nothing if the plugin does not support the method.
  std::optional<json::value> call_optional(std::string_view name, wf_method method,
                                           const json::object& request = {}) const;
  /// For methods that are not called on self().
  json::value invoke(std::string_view name, const std::function<wf_status(const wf_call*)>& method,
                     const json::object& request, CallExtras extras) const;

private:
  const Library& library_;
  void* self_ = nullptr;
};

} // namespace wfcore
