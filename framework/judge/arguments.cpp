#include "judge/arguments.hpp"

#include "base/text.hpp"
#include "endpoints/tools/schema_types.hpp"

#include <fmt/core.h>

#include <cmath>

namespace wfcore {
namespace {

bool has_type(const json::value& value, std::string_view type) {
  if (value.is_number()) {
    const auto number = value.to_number<double>();
    return type == "number" || (type == "integer" && number == std::floor(number));
  }
  return (type == "string" && value.is_string()) || (type == "boolean" && value.is_bool()) ||
         (type == "array" && value.is_array()) || (type == "object" && value.is_object()) ||
         (type == "null" && value.is_null());
}

bool schema_names_type(const json::value& schema, const json::value& value) {
  const Strings types = types_of(schema);
  return std::any_of(types.begin(), types.end(),
                     [&](const std::string& type) { return has_type(value, type); });
}

bool same_scalar(const json::value& left, const json::value& right) {
  if (left.is_number() && right.is_number() && (left.is_double() || right.is_double())) {
    // Boost.JSON's parser may be off in the last digit.
    const auto first = left.to_number<double>();
    return std::abs(first - right.to_number<double>()) <= 1e-14 * std::abs(first);
  }
  return left == right;
}

/// Whether one is text that spells the other, and it changed towards the schema's type.
bool coerced(const json::value& sent, const json::value& arrived, const json::value& schema) {
  if (sent.is_string() == arrived.is_string() || !schema_names_type(schema, arrived)) {
    return false;
  }
  const auto spelled = try_parse_json((sent.is_string() ? sent : arrived).get_string());
  return spelled && same_scalar(*spelled, sent.is_string() ? arrived : sent);
}

std::optional<std::string> difference(const json::value& sent, const json::value& arrived,
                                      const json::value& schema, const std::string& path);

std::optional<std::string> object_difference(const json::object& sent, const json::object& arrived,
                                             const json::value& schema, const std::string& path) {
  const json::value& properties = field(schema, "properties");
  const auto inside = [&path](std::string_view key) {
    return path + (path.empty() ? "" : ".") + std::string(key);
  };
  for (const auto& member : sent) {
    const json::value* other = arrived.if_contains(member.key());
    if (other == nullptr) {
      return fmt::format("'{}' was dropped", inside(member.key()));
    }
    if (auto found = difference(member.value(), *other, field(properties, member.key()),
                                inside(member.key()))) {
      return found;
    }
  }
  for (const auto& member : arrived) {
    if (!sent.contains(member.key()) && !member.value().is_null() &&
        !same_scalar(member.value(), field(field(properties, member.key()), "default"))) {
      return fmt::format("'{}' was added as {}", inside(member.key()),
                         excerpt(dump(member.value()), 80));
    }
  }
  return std::nullopt;
}

std::optional<std::string> difference(const json::value& sent, const json::value& arrived,
                                      const json::value& schema, const std::string& path) {
  if (sent.is_object() && arrived.is_object()) {
    return object_difference(sent.get_object(), arrived.get_object(), schema, path);
  }
  if (sent.is_array() && arrived.is_array() &&
      sent.get_array().size() == arrived.get_array().size()) {
    for (std::size_t index = 0; index < sent.get_array().size(); ++index) {
      if (auto found = difference(sent.at(index), arrived.at(index), field(schema, "items"),
                                  fmt::format("{}[{}]", path, index))) {
        return found;
      }
    }
    return std::nullopt;
  }
  if (same_scalar(sent, arrived) || coerced(sent, arrived, schema)) {
    return std::nullopt;
  }
  return fmt::format("'{}' was sent as {} and arrived as {}", path, excerpt(dump(sent), 80),
                     excerpt(dump(arrived), 80));
}

} // namespace

std::optional<std::string> argument_difference(const json::value& sent, const json::value& arrived,
                                               const json::value& schema) {
  return difference(sent, arrived, schema, "");
}

} // namespace wfcore
