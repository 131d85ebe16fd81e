#include "matrix/live_choice.hpp"

#include "base/text.hpp"
#include "support/url.hpp"

#include <boost/algorithm/string/predicate.hpp>

namespace wfcore {
namespace {

constexpr std::int64_t default_max_turns = 30;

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

} // namespace

std::optional<LiveModelSpec> read_live_choice(const Node& table, const json::value& values) {
  const auto refusal = [&](const char* key, std::string_view cause) {
    return Error::bad_input(fmt::format("{}: '{}' {}", table.place_of(key), key, cause));
  };
  if (text_at(values, "kind") != "live") {
    for (const char* key : {"url", "model", "apis", "key_env", "key_header", "hosted_tools",
                            "repeats", "min_reward", "max_turns", "optional"}) {
      if (table.find(key) != nullptr) {
        throw refusal(key, R"(needs kind = "live")");
      }
    }
    return std::nullopt;
  }
  LiveModelSpec spec{
      {table.key, text_at(values, "url"), text_at(values, "model"), strings_at(values, "apis"),
       static_cast<std::size_t>(integer_at(values, "max_turns").value_or(default_max_turns))},
      text_at(values, "key_env"),
      static_cast<std::size_t>(integer_at(values, "repeats").value_or(1)),
      number_at(values, "min_reward"),
      flag_at(values, "optional")};
  // Neither this value nor key_env's is quoted: a wrong one may well hold a key.
  if (const auto url = parse_url(spec.model.url); !url || !url->scheme.starts_with("http")) {
    throw refusal("url", "must be like https://host/v1, without a login");
  } else if (has_key_in_query(*url)) {
    throw refusal("url",
                  "seems to have a key in its query; give the key by key_env and key_header");
  }
  spec.model.hosted_tools = flag_at(values, "hosted_tools");
  spec.model.key_header = text_at(values, "key_header");
  if (table.find("key_header") != nullptr &&
      (!is_word_with(spec.model.key_header, '-') || spec.key_env.empty())) {
    throw refusal("key_header", "must name a header, such as api-key, and needs 'key_env'");
  }
  if (table.find("key_env") != nullptr && !is_word_with(spec.key_env, '_')) {
    throw refusal("key_env", "must be the name of a variable, not the key itself");
  }
  if (spec.model.model.empty()) {
    throw refusal("model", "must give the name by which the server knows the model");
  }
  if (spec.model.apis.empty()) {
    throw refusal("apis", R"(must list the APIs that the server speaks, such as ["openai-chat"])");
  }
  if (const auto least = spec.min_reward; least && (!(*least >= 0) || *least > 1)) {
    throw refusal("min_reward", "must be from 0 to 1");
  }
  if (table.find("fail_status") != nullptr) {
    throw refusal("fail_status", "is not for a live model");
  }
  return spec;
}

} // namespace wfcore
