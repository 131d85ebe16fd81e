#include "domain/record.hpp"

#include "base/text.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

/// A record may carry other keys too, so only one that is nearly a known key is a mistake.
void refuse_misspelt_keys(const json::value& object, const Strings& known) {
  if (!object.is_object()) {
    throw Error::bad_input(
        fmt::format("expected an object with {}, not {}", join(known), excerpt(dump(object), 60)));
  }
  for (const auto& member : object.get_object()) {
    const std::string key(member.key().substr(0, 60));
    for (const std::string& name : known) {
      const std::size_t near = name.size() > 5 ? 2 : 1;
      if (!has(known, key) && !object.get_object().contains(name) &&
          (wf::edit_distance(key, name) <= near || (key == "args" && name == "arguments"))) {
        throw Error::bad_input(fmt::format("unknown key '{}'; did you mean '{}'?", key, name));
      }
    }
  }
}

void require_form(const json::value& written, const char* key, bool fits, const char* form) {
  if (const json::value& value = field(written, key); !value.is_null() && !fits) {
    throw Error::bad_input(
        fmt::format("'{}' must be {}, not {}", key, form, excerpt(dump(value), 60)));
  }
}

std::optional<TokenCount> written_tokens(const json::value& tokens) {
  const auto input = integer_at(tokens, "input");
  const auto output = integer_at(tokens, "output");
  if (!tokens.is_null() && !(input && output)) {
    throw Error::bad_input("'tokens' must have the whole numbers 'input' and 'output', and is " +
                           excerpt(dump(tokens), 60));
  }
  return input && output ? std::optional(TokenCount{*input, *output}) : std::nullopt;
}

NotedCall written_call(const json::value& call) {
  refuse_misspelt_keys(call, {"name", "arguments"});
  if (text_at(call, "name").empty()) {
    throw Error::bad_input("a call has no 'name'");
  }
  json::value arguments = field(call, "arguments");
  if (arguments.is_string()) { // as OpenAI's APIs write them
    arguments = try_parse_json(arguments.get_string()).value_or(arguments);
  }
  return {text_at(call, "name"), arguments.is_null() ? json::value(json::object()) : arguments,
          text_at(call, "id")};
}

} // namespace

Record record_from_json(const json::value& written) {
  refuse_misspelt_keys(written, {"task", "calls", "reward"});
  Record record{.reward = number_at(written, "reward"), .task = text_at(written, "task")};
  require_form(written, "reward", record.reward.has_value(), "a number");
  if (const auto number = integer_at(written, "task")) { // pandas writes 17.0
    record.task = std::to_string(*number);
  }
  if (field(written, "answer").is_string()) {
    record.answer = text_at(written, "answer");
  }
  record.tokens = written_tokens(field(written, "tokens"));
  require_form(written, "calls", field(written, "calls").is_array(), "a list");
  if (field(written, "calls").is_array()) {
    record.calls.emplace();
    std::ranges::transform(array_at(written, "calls"), std::back_inserter(*record.calls),
                           written_call);
  }
  return record;
}

} // namespace wfcore
