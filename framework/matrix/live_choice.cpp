#include "matrix/live_choice.hpp"

#include "base/text.hpp"

namespace wfcore {
namespace {

constexpr std::int64_t default_max_turns = 30;

bool is_variable_name(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

} // namespace

std::optional<LiveModelSpec> read_live_choice(const Node& table, const json::value& values) {
  const auto refusal = [&](const char* key, std::string_view cause) {
    return Error::bad_input(fmt::format("{}: '{}' {}", table.place_of(key), key, cause));
  };
  if (text_at(values, "kind") != "live") {
    for (const char* key :
         {"url", "model", "apis", "key_env", "repeats", "min_reward", "max_turns", "optional"}) {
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
  if (!split_url(spec.model.url)) {
    throw refusal("url", "must be like https://host/v1, without a login or a query");
  }
  if (table.find("key_env") != nullptr && !is_variable_name(spec.key_env)) {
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
