#pragma once

// For an agent that expects servers of its own framework around it, which the plugin poses as.

#include <wfcore/driven_harness.hpp>

namespace wf {

/// An HTTP request that the program made under Turn::serve_url.
struct ServedRequest {
  std::string method;
  std::string path;  ///< What follows that URL.
  StringMap headers; ///< With their names in lower case.
  std::string body;
};

struct ServedReply {
  int status = 200;
  std::string body{};
  StringMap headers{};
};

class ServingHarness : public DrivenHarness {
public:
  /// Runs while drive() does, on another thread, for one request at a time.
  virtual ServedReply serve(const ServedRequest& request, const Agent& agent) = 0;

  template <class Class>
  static void attach_api(wf_plugin& plugin);
};

namespace detail::harness {

inline wf_status serve(void* self, const wf_call* call) noexcept {
  return answer(call, [self, call](const Json& request) -> Json {
    const ServedReply reply = instance<ServingHarness>(self).serve(
        {request["method"].string(), request["path"].string(), request["headers"].string_map(),
         request["body"].string()},
        Agent(call->agent));
    return Object{{"status", reply.status}, {"body", reply.body}, {"headers", reply.headers}};
  });
}

inline constexpr wf_harness_api serving_api{sizeof(wf_harness_api), api.launch, api.phrase,
                                            api.judge_exit,         drive,      serve};

} // namespace detail::harness

template <class Class>
void ServingHarness::attach_api(wf_plugin& plugin) {
  plugin.harness = &detail::harness::serving_api;
}

} // namespace wf
