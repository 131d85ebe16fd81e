#include "schema.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>

namespace agent {
namespace {

/// `node` is a schema, or with `by_name` a table of them.
void give_arrays_items(json::value& node, bool by_name = false) {
  if (json::array* list = node.if_array()) {
    std::ranges::for_each(*list, [](json::value& item) { give_arrays_items(item); });
  }
  json::object* schema = node.if_object();
  if (schema == nullptr) {
    return;
  }
  for (auto& member : *schema) {
    const std::string_view key = member.key();
    if (by_name) {
      give_arrays_items(member.value());
    } else if (key != "default" && key != "const" && key != "enum" && key != "examples") {
      give_arrays_items(member.value(), key == "properties" || key == "patternProperties" ||
                                            key == "$defs" || key == "definitions");
    }
  }
  const json::value* type = by_name ? nullptr : schema->if_contains("type");
  if (type != nullptr &&
      (*type == "array" ||
       (type->is_array() && std::ranges::count(type->get_array(), "array") > 0))) {
    schema->emplace("items", json::object());
  }
}

/// A property that several branches give may be any of theirs.
void add_branch_properties(const json::value& branch, json::object& found) {
  const json::value* given =
      branch.is_object() ? branch.get_object().if_contains("properties") : nullptr;
  if (given == nullptr || !given->is_object()) {
    return;
  }
  for (const auto& [name, property] : given->get_object()) {
    if (const auto [known, fresh] = found.emplace(name, property);
        !fresh && known->value() != property) {
      known->value() = json::object{{"anyOf", json::array{known->value(), property}}};
    }
  }
}

} // namespace

json::value parameters_of(json::value schema) {
  json::object root = schema.is_object() ? std::move(schema.get_object()) : json::object();
  json::object of_branches;
  // The API refuses these at the root, so the model is told of them in words.
  for (const char* keyword : {"anyOf", "oneOf", "allOf", "enum", "not"}) {
    if (!root.contains(keyword)) {
      continue;
    }
    const json::value rule = root.at(keyword);
    root.erase(keyword);
    for (const json::value& branch : rule.is_array() ? rule.get_array() : json::array()) {
      add_branch_properties(branch, of_branches);
    }
    json::value& about = root["description"];
    (about.is_string() ? about.get_string().append(" ") : about.emplace_string())
        .append(std::string("The arguments must satisfy ") + keyword + ": " +
                json::serialize(rule));
  }
  root["type"] = "object";
  json::value& properties = root["properties"];
  (properties.is_object() ? properties.get_object() : properties.emplace_object())
      .insert(of_branches.begin(), of_branches.end());
  schema = std::move(root);
  give_arrays_items(schema);
  return schema;
}

} // namespace agent
