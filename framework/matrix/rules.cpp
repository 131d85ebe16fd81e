#include "matrix/rules.hpp"

#include "base/text.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {

bool Rule::matches(const Axes& axes) const {
  return std::equal(patterns.begin(), patterns.end(), axes.begin(),
                    [](const std::string& pattern, const std::string& name) {
                      return pattern.empty() || glob_matches(pattern, name);
                    });
}

std::vector<Rule> read_rules(const Node& root, const std::string& section) {
  const std::string title = fmt::format("[[{}]]", section);
  const Node* node = root.find(section);
  if (node != nullptr && !node->value.is_array()) {
    throw node->error(fmt::format("'{}' is a list of tables, each written {}", section, title));
  }
  std::vector<Rule> found;
  for (const Node& item : node != nullptr ? node->children : std::vector<Node>()) {
    const json::value values = complete_table(item, section, title);
    Rule& rule = found.emplace_back(
        Rule{{}, text_at(values, "reason"), enum_named<Seam>(text_at(values, "seam")), item});
    for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
      rule.patterns[axis] = id_text(field(values, axis_names[axis]));
    }
    if (rule.patterns == Axes()) {
      throw item.error(title + " has only empty names, which would match every episode");
    }
  }
  return found;
}

void check_rules_name(const Matrix& matrix, std::size_t axis, const Strings& valid) {
  for (const auto* rules : {&matrix.excludes, &matrix.expected_failures}) {
    for (const Rule& rule : *rules) {
      const std::string& pattern = rule.patterns.at(axis);
      const auto matched = [&](const std::string& name) { return glob_matches(pattern, name); };
      if (!pattern.empty() && std::none_of(valid.begin(), valid.end(), matched)) {
        throw Error::bad_input(fmt::format(
            "{}: there is no {} '{}'{}", rule.table.place_of(axis_names.at(axis)),
            axis_names.at(axis), excerpt(pattern, 60), wf::did_you_mean(pattern, valid)));
      }
    }
  }
}

} // namespace wfcore
