#pragma once

#include "base/json.hpp"

namespace wfcore {

/// One place in a JSON Schema, with local references followed and the branches of anyOf, oneOf and
/// allOf taken together. It points into the schema.
class SchemaView {
public:
  explicit SchemaView(const json::value& root);

  bool empty() const { return branches_.empty(); }
  Strings types() const;
  /// Whether one of types() is the value's.
  bool names_type_of(const json::value& value) const;
  /// The first branch's that has it, or null.
  const json::value& keyword(std::string_view name) const;

  Strings property_names() const;
  /// Whether every branch that has the property requires it.
  bool requires_property(const std::string& name) const;
  SchemaView property(std::string_view name) const;
  SchemaView items() const;

private:
  explicit SchemaView(const json::value* root) : root_(root) {}
  void add_branch(const json::value& schema);

  const json::value* root_;
  std::vector<const json::value*> branches_;
};

} // namespace wfcore
