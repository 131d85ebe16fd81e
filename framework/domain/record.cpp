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

void check_written_tokens(const json::value& tokens) {
  if (!tokens.is_null() && !(integer_at(tokens, "input") && integer_at(tokens, "output"))) {
    throw Error::bad_input("'tokens' must have the whole numbers 'input' and 'output', and is " +
                           excerpt(dump(tokens), 60));
  }
}

} // namespace

Record record_from_json(json::value written) {
  refuse_misspelt_keys(written, {"task", "calls", "reward", "tokens", "answer"});
  require_form(written, "reward", number_at(written, "reward").has_value(), "a number");
  require_form(written, "calls", field(written, "calls").is_array(), "a list");
  require_form(written, "answer", field(written, "answer").is_string(), "a string");
  check_written_tokens(field(written, "tokens"));
  if (const auto number = integer_at(written, "task")) { // pandas writes 17.0
    written.get_object()["task"] = std::to_string(*number);
  }
  require_form(written, "task", field(written, "task").is_string(), "a string or a whole number");
  for (const json::value& call : array_at(written, "calls")) {
    refuse_misspelt_keys(call, {"name", "arguments"});
    if (text_at(call, "name").empty()) {
      throw Error::bad_input("a call has no 'name'");
    }
  }
  auto record = decode<Record>(written);
  if (record.calls) {
    for (NotedCall& call : *record.calls) {
      if (const json::string* text = call.arguments.if_string()) { // as OpenAI's APIs write them
        call.arguments = try_parse_json(*text).value_or(call.arguments);
      }
      call.arguments = call.arguments.is_null() ? json::object() : call.arguments;
    }
  }
  return record;
}

} // namespace wfcore
