#include "matrix/live_model_spec.hpp"

#include "base/text.hpp"
#include "support/url.hpp"

#include <wfcore/spelling.hpp>

#include <boost/algorithm/string/predicate.hpp>

namespace wfcore {
namespace {

struct LiveTable {
  std::string url{};
  std::string model{};
  Strings apis{};
  std::string key_env{};
  std::string key_header{};
  bool hosted_tools = false;
  std::size_t repeats = 1;
  std::optional<double> min_reward{};
  std::size_t max_turns = 30;
  bool optional = false;
};
BOOST_DESCRIBE_STRUCT(LiveTable, (),
                      (url, model, apis, key_env, key_header, hosted_tools, repeats, min_reward,
                       max_turns, optional))

bool is_word_with(const std::string& name, char mark) {
  return !name.empty() && std::ranges::all_of(name, [mark](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == mark;
  });
}

/// The URL is written into results, so it may not carry a key as Google's "?key=" does.
bool has_key_in_query(const Url& url) {
  for (const auto& [name, value] : parse_query(url.query())) {
    for (const char* word : {"key", "token", "secret", "password", "auth", "sig", "code"}) {
      if (boost::icontains(name, word)) {
        return true;
      }
    }
  }
  return false;
}

LiveModelSpec read_model_server(const Node& table, const json::value& values) {
  const auto refusal = [&](const char* key, std::string_view cause) {
    return Error::bad_input(fmt::format("{}: '{}' {}", table.place_of(key), key, cause));
  };
  const auto live = decode<LiveTable>(values);
  LiveModelSpec spec{{table.key, live.url, live.model, live.apis, live.max_turns},
                     live.key_env,
                     live.repeats,
                     live.min_reward,
                     live.optional};
  // Neither this value nor key_env's is quoted: a wrong one may well hold a key.
  const auto url = parse_url(spec.model.url);
  if (!url || !url->scheme.starts_with("http")) {
    throw refusal("url", "must be like https://host/v1, without a login");
  }
  if (has_key_in_query(*url)) {
    throw refusal("url",
                  "seems to have a key in its query; give the key by key_env and key_header");
  }
  spec.model.hosted_tools = live.hosted_tools;
  spec.model.key_header = live.key_header;
  if (table.find("key_header") != nullptr &&
      (!is_word_with(spec.model.key_header, '-') || spec.key_env.empty())) {
    throw refusal("key_header", "must name a header, such as api-key, and needs 'key_env'");
  }
  if (table.find("key_env") != nullptr && !is_word_with(spec.key_env, '_')) {
    throw refusal("key_env", "must be the name of a variable, not the key itself");
  }
  return spec;
}

} // namespace

std::optional<LiveModelSpec> read_live_model_spec(const Node& table, const json::value& values) {
  return text_at(values, "kind") == "live" ? std::optional(read_model_server(table, values))
                                           : std::nullopt;
}

std::optional<GatewaySpec> read_gateway_spec(const Node& table, const json::value& values,
                                             const Node& root) {
  const Node* gateway = table.find("gateway");
  if (gateway == nullptr) {
    return std::nullopt;
  }
  const std::string service = text_at(values, "gateway");
  Strings services;
  for (const Node& one : named_tables(root, "service")) {
    services.push_back(one.key);
  }
  if (!has(services, service)) {
    throw gateway->error(fmt::format("'gateway' names a service, and there is no [service.{}]{}",
                                     excerpt(service, 60), wf::did_you_mean(service, services)));
  }
  return GatewaySpec{read_model_server(table, values), service,
                     strings_at(values, "upstream_apis")};
}

} // namespace wfcore
