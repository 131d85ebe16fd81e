#include "judge/schema_loss.hpp"

#include "base/text.hpp"
#include "judge/arguments.hpp"
#include "judge/schema_view.hpp"
#include "judge/text_search.hpp"

#include <fmt/format.h>

namespace wfcore {
namespace {

/// A schema may refer to itself.
constexpr std::size_t deepest_compared = 6;
constexpr std::size_t most_places = 2000;

bool types_overlap(const Strings& offered, const Strings& shown) {
  const auto family = [](const std::string& type) { return type == "integer" ? "number" : type; };
  return offered.empty() || shown.empty() || offered == Strings{"null"} ||
         std::ranges::any_of(offered, [&](const std::string& type) {
           return type != "null" && std::ranges::any_of(shown, [&](const std::string& other) {
                    return family(type) == family(other);
                  });
         });
}

class SchemaComparison {
public:
  /// A value's place in the arguments.
  struct Place {
    std::string path;
    bool needed = true;
    std::vector<const json::value*> values{}; ///< What the scripted calls have there.
    std::size_t depth = 0;
  };

  void compare(const SchemaView& offered, const SchemaView& shown, const Place& place) {
    if (place.depth > deepest_compared || ++places_ > most_places) {
      return;
    }
    if (!types_overlap(offered.types(), shown.types())) {
      // Called values are validated against the shown schema, which says more.
      (place.needed && place.values.empty() ? loss.grave : loss.minor)
          .push_back(fmt::format("the type of '{}' ({}, shown as {})", place.path,
                                 join(offered.types(), " or "), join(shown.types(), " or ")));
      return;
    }
    compare_keywords(offered, shown, place);
    for (const std::string& name : offered.property_names()) {
      compare_property(offered, shown, place, name);
    }
    if (const SchemaView items = offered.items(); !items.empty()) {
      Place inner{place.path + "[]", place.needed, {}, place.depth + 1};
      for (const json::value* value : place.values) {
        for (const json::value& item : value->is_array() ? value->get_array() : no_items_) {
          inner.values.push_back(&item);
        }
      }
      compare(items, shown.items(), inner);
    }
  }

  SchemaLoss loss;

private:
  void compare_keywords(const SchemaView& offered, const SchemaView& shown, const Place& place) {
    for (const char* keyword : {"description", "enum", "const", "default", "format", "pattern",
                                "minimum", "maximum", "minLength", "maxLength"}) {
      const json::value& given = offered.keyword(keyword);
      const json::value& kept = shown.keyword(keyword);
      const bool wrapped = std::string_view(keyword) == "description" && given.is_string() &&
                           kept.is_string() && carries_text(kept.get_string(), given.get_string());
      if (!given.is_null() && !place.path.empty() && !wrapped && !same_json(kept, given)) {
        loss.minor.push_back(fmt::format("'{}' of '{}'", keyword, place.path));
      }
    }
    if (!offered.types().empty() && shown.types().empty() && !place.path.empty()) {
      loss.minor.push_back(fmt::format("'type' of '{}'", place.path));
    }
  }

  void compare_property(const SchemaView& offered, const SchemaView& shown, const Place& place,
                        const std::string& name) {
    Place inner{place.path + (place.path.empty() ? "" : ".") + name, false, {}, place.depth + 1};
    for (const json::value* value : place.values) {
      if (const json::value& member = field(*value, name); !member.is_null()) {
        inner.values.push_back(&member);
      }
    }
    const bool required = offered.requires_property(name);
    inner.needed = (place.needed && required) || !inner.values.empty();
    if (!has(shown.property_names(), name)) {
      const bool all_gone = place.depth == 0 && shown.property_names().empty();
      (inner.needed || all_gone ? loss.grave : loss.minor)
          .push_back(fmt::format("the {}parameter '{}'", required ? "required " : "", inner.path));
      return;
    }
    if (required && !shown.requires_property(name)) {
      loss.minor.push_back(fmt::format("that '{}' is required", inner.path));
    }
    compare(offered.property(name), shown.property(name), inner);
  }

  const json::array no_items_;
  std::size_t places_ = 0;
};

/// Makes each required parameter that may be null optional.
void excuse_nullable(json::value& schema) {
  if (json::array* branches = schema.if_array()) {
    std::ranges::for_each(*branches, excuse_nullable);
  } else if (json::object* keywords = schema.if_object()) {
    if (field(schema, "required").is_array()) {
      Strings required = strings_at(schema, "required");
      std::erase_if(required, [&](const std::string& name) {
        return has(SchemaView(schema).property(name).types(), "null");
      });
      (*keywords)["required"] = to_json(required);
    }
    for (auto& keyword : *keywords) {
      excuse_nullable(keyword.value());
    }
  }
}

} // namespace

SchemaLoss schema_loss(const json::value& offered, const json::value& shown,
                       const std::vector<json::value>& calls) {
  SchemaComparison comparison;
  SchemaComparison::Place root;
  for (const json::value& arguments : calls) {
    root.values.push_back(&arguments);
  }
  comparison.compare(SchemaView(offered), SchemaView(shown), root);
  return comparison.loss;
}

bool admits(const json::value& shown, const json::value& arguments) {
  json::value lenient = shown;
  excuse_nullable(lenient);
  return !breaks_schema(arguments, lenient);
}

} // namespace wfcore
