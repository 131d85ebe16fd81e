#pragma once

#include "endpoints/model/gateway/dispatcher_line.hpp"
#include "endpoints/model/gateway/gateway_call.hpp"
#include "judge/gateway/gateway_record.hpp"

namespace wfcore {

/// One of the harness's requests, on its way through the gateway and back.
struct Passage {
  /// One request that the gateway made of it.
  struct Attempt {
    UpstreamRequest asked;
    UpstreamAnswer answer{};
    GatewayFindings findings{};
    bool is_at_fault = false; ///< It was refused for something that the gateway did.
  };

  const ModelApi& api;
  const ModelRequest& request;
  const std::string& body;
  bool marked = false;
  Clock::time_point sent_at{};
  std::vector<Attempt> attempts{};
  std::vector<UpstreamRequest> strays{};
  std::optional<ModelReply> meant{};     ///< The script's reply, by the harness's names.
  std::optional<std::size_t> exchange{}; ///< That reply's, in the transcript.
  GatewayAnswer answer{};
};

/// The evidence of an episode's passages: a line for each, and both sides of one in full.
class PassageLog {
public:
  /// The first is kept in full anyway, until a later one takes its place.
  void add(const Passage& passage, bool in_full);
  /// By the file's name.
  std::map<std::string, json::value> files(const std::string& gateway) const;

private:
  json::array lines_;
  std::string_view api_;
  std::string body_;
  GatewayAnswer answer_;
  std::vector<Passage::Attempt> attempts_;
};

} // namespace wfcore
