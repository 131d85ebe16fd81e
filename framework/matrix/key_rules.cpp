#include "matrix/key_rules.hpp"

#include "matrix/matrix.hpp"
#include "matrix/schema.hpp"

namespace wfcore {
namespace {

/// Something that is true or false of one key of a table.
struct KeyCondition {
  std::string key;
  json::array values{}; ///< The key must have one of these. If there are none, any will do.
  bool negated = false;

  KeyCondition operator!() const { return {key, values, !negated}; }

  bool holds_for(const Node& table) const {
    const Node* member = table.find(key);
    const bool matches =
        member != nullptr && (values.empty() || std::ranges::count(values, member->value) > 0);
    return matches != negated;
  }

  json::object schema() const {
    json::object matches{{"required", to_json(Strings{key})}};
    if (!values.empty()) {
      matches["properties"].emplace_object()[key].emplace_object()["enum"] = values;
    }
    return negated ? json::object{{"not", matches}} : matches;
  }
};

KeyCondition has_key(const std::string& key) {
  return {key};
}

KeyCondition key_is(const std::string& key, const json::value& value) {
  return {key, json::array(1, value)};
}

/// A table is refused if all of `when` hold. The message points to the first one's key.
struct KeyRule {
  std::vector<KeyCondition> when;
  std::string message; ///< If it begins with a space, the table's header comes before it.
};

std::vector<KeyRule> model_key_rules() {
  const KeyCondition replay = key_is("kind", "replay");
  const KeyCondition live = key_is("kind", "live");
  const KeyCondition gateway = has_key("gateway");
  const char* with_file = R"(kind = "replay" and the key 'file' go together)";
  const char* with_status = "'fail_after' and 'fail_times' need the key 'fail_status'";
  const char* model_name = "'model' must give the name by which the server knows the model";
  const char* apis = R"('apis' must list the APIs that the server speaks, such as ["openai-chat"])";
  std::vector<KeyRule> rules{
      {{!has_key("file"), replay}, with_file},
      {{!replay, has_key("file")}, with_file},
      {{!has_key("fail_status"), has_key("fail_after")}, with_status},
      {{!has_key("fail_status"), has_key("fail_times")}, with_status},
      {{gateway, live},
       "'gateway' is for a scripted or replayed model; a live model behind a gateway needs only "
       "its 'url'"},
      {{has_key("upstream_apis"), !gateway}, "'upstream_apis' needs the key 'gateway'"},
      {{key_is("upstream_apis", json::array())}, "'upstream_apis' is empty"},
      {{has_key("fail_status"), live}, "'fail_status' is not for a live model"}};
  for (const KeyCondition& server : {live, gateway}) {
    rules.insert(rules.end(), {{{!has_key("url"), server}, "'url' must be like https://host/v1"},
                               {{!has_key("model"), server}, model_name},
                               {{key_is("model", ""), server}, model_name},
                               {{!has_key("apis"), server}, apis},
                               {{key_is("apis", json::array()), server}, apis}});
  }
  for (const auto& key : table_schema("model")) {
    if (const std::string name(key.key()); flag_at(key.value(), "live")) {
      rules.push_back({{has_key(name), !live}, fmt::format(R"('{}' needs kind = "live")", name)});
    } else if (flag_at(key.value(), "server")) {
      rules.push_back({{has_key(name), !live, !gateway},
                       fmt::format(R"('{}' needs kind = "live", or the key 'gateway')", name)});
    }
  }
  return rules;
}

std::vector<KeyRule> key_rules(std::string_view section) {
  if (section == "model") {
    return model_key_rules();
  }
  if (section == "service") {
    const char* one_probe = " needs one readiness probe: 'ready_port' or 'ready_argv'";
    return {{{!has_key("ready_port"), !has_key("ready_argv")}, one_probe},
            {{has_key("ready_port"), has_key("ready_argv")}, one_probe},
            {{key_is("argv", json::array())}, "'argv' is empty"},
            {{key_is("ready_argv", json::array())}, "'ready_argv' is empty"}};
  }
  if (section != "exclude" && section != "expect_fail") {
    return {};
  }
  std::vector<KeyRule> rules{
      {{}, " must name a provider, harness, environment, exposure, model or task"}};
  for (const char* axis : axis_names) {
    rules.front().when.push_back(!has_key(axis));
  }
  return rules;
}

} // namespace

void check_key_rules(const Node& table, std::string_view section, std::string_view title) {
  for (const auto& [when, message] : key_rules(section)) {
    if (std::ranges::all_of(when, [&](const KeyCondition& key) { return key.holds_for(table); })) {
      throw Error::bad_input(fmt::format("{}: {}{}", table.place_of(when.front().key),
                                         message.starts_with(' ') ? title : "", message));
    }
  }
}

json::array key_rule_schemas(std::string_view section) {
  json::array schemas;
  for (const auto& [when, message] : key_rules(section)) {
    json::array conditions;
    for (const KeyCondition& condition : when) {
      conditions.push_back(condition.schema());
    }
    schemas.push_back(
        json::object{{"$comment", message.starts_with(' ') ? "It" + message : message},
                     {"not", json::object{{"allOf", conditions}}}});
  }
  return schemas;
}

} // namespace wfcore
