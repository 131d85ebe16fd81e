#include "judge/schema_view.hpp"

#include "base/text.hpp"

#include <cmath>

namespace wfcore {

SchemaView::SchemaView(const json::value& root) : root_(&root) {
  add_branch(root);
}

void SchemaView::add_branch(const json::value& schema) {
  constexpr std::size_t most_branches = 256;
  if (!schema.is_object() || branches_.size() == most_branches ||
      std::ranges::find(branches_, &schema) != branches_.end()) {
    return;
  }
  branches_.push_back(&schema);
  if (const std::string reference = text_at(schema, "$ref"); reference.starts_with('#')) {
    boost::system::error_code ignored;
    if (const json::value* target = root_->find_pointer(reference.substr(1), ignored)) {
      add_branch(*target);
    }
  }
  for (const char* key : {"anyOf", "oneOf", "allOf"}) {
    for (const json::value& branch : array_at(schema, key)) {
      add_branch(branch);
    }
  }
}

Strings SchemaView::types() const {
  Strings types;
  for (const json::value* branch : branches_) {
    Strings named = strings_at(*branch, "type");
    named.push_back(text_at(*branch, "type"));
    named.emplace_back(flag_at(*branch, "nullable") ? "null" : "");
    std::ranges::copy_if(named, std::back_inserter(types), [&](const std::string& type) {
      return !type.empty() && !has(types, type);
    });
  }
  return types;
}

bool SchemaView::names_type_of(const json::value& value) const {
  const Strings named = types();
  if (value.is_number()) {
    const auto number = value.to_number<double>();
    return has(named, "number") || (has(named, "integer") && number == std::floor(number));
  }
  return has(named, value.is_bool() ? "boolean" : json::to_string(value.kind()));
}

const json::value& SchemaView::keyword(std::string_view name) const {
  static const json::value none;
  const auto found = std::ranges::find_if(
      branches_, [&](const json::value* branch) { return !field(*branch, name).is_null(); });
  return found != branches_.end() ? field(**found, name) : none;
}

Strings SchemaView::property_names() const {
  Strings names;
  for (const json::value* branch : branches_) {
    for (const auto& property : object_at(*branch, "properties")) {
      if (branches_.size() == 1 || !has(names, property.key())) {
        names.emplace_back(property.key());
      }
    }
  }
  return names;
}

bool SchemaView::requires_property(const std::string& name) const {
  return std::ranges::all_of(branches_, [&](const json::value* branch) {
    return !object_at(*branch, "properties").contains(name) ||
           has(strings_at(*branch, "required"), name);
  });
}

SchemaView SchemaView::property(std::string_view name) const {
  SchemaView inner(root_);
  for (const json::value* branch : branches_) {
    inner.add_branch(field(field(*branch, "properties"), name));
  }
  return inner;
}

SchemaView SchemaView::items() const {
  SchemaView inner(root_);
  for (const json::value* branch : branches_) {
    inner.add_branch(field(*branch, "items"));
  }
  return inner;
}

} // namespace wfcore
