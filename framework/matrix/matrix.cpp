#include "matrix/matrix.hpp"

#include "matrix/family.hpp"
#include "matrix/schema.hpp"
#include "matrix/service.hpp"
#include "support/text.hpp"

#include <wfcore/spelling.hpp>

#include <fnmatch.h>

namespace wfcore {
namespace {

constexpr std::size_t max_matrix_bytes = std::size_t{1} << 20;
const Strings sections{"matrix", "run",     "provider",    "harness", "environment",
                       "model",  "exclude", "expect_fail", "family",  "service"};

template <class Named>
void add_or_replace(std::vector<Named>& items, Named item) {
  const auto found = std::find_if(items.begin(), items.end(),
                                  [&](const Named& other) { return other.name == item.name; });
  (found != items.end() ? *found : items.emplace_back()) = std::move(item);
}

/// The names that a list of [matrix] holds, each once and valid or "*".
Strings listed_names(const Node* list, std::string_view noun, const Strings& valid) {
  Strings names;
  if (list == nullptr) {
    return names;
  }
  for (const Node& item : list->value.is_array() ? list->children : std::vector{*list}) {
    const std::string name(item.value.get_string());
    if (name != "*" && !has(valid, name)) {
      throw item.error(fmt::format("there is no {} '{}'{}", noun, excerpt(name, 60),
                                   wf::did_you_mean(name, valid)));
    }
    if (has(names, name)) {
      throw item.error(fmt::format("the {} '{}' is listed twice", noun, name));
    }
    names.push_back(name);
  }
  return names;
}

/// Those named, in the list's order, and in place of "*" all the others.
template <class Named, class OnWildcard>
std::vector<Named> select(const std::vector<Named>& known, const Strings& names,
                          const OnWildcard& on_wildcard) {
  std::vector<Named> chosen;
  for (const std::string& name : names) {
    for (const Named& item : known) {
      if (item.name == name) {
        chosen.push_back(item);
      } else if (name == "*" && !has(names, item.name)) {
        on_wildcard(chosen.emplace_back(item));
      }
    }
  }
  return chosen;
}

class Reader {
public:
  Reader(const fs::path& file, const Discovered& plugins)
      : file_(file), plugins_(plugins), root_(file.empty() ? Node() : read_matrix_document(file)) {}

  /// Every plugin of a kind, and every table that configures one.
  std::vector<Choice> known_choices(Kind kind, const std::string& default_place) const {
    std::vector<Choice> known;
    for (const Manifest& manifest : plugins_.plugins) {
      if (manifest.kind == kind) {
        known.push_back(default_choice(manifest));
        known.back().table.place = default_place;
      }
    }
    for (const Node& node : named_tables(name_of(kind))) {
      add_or_replace(known, configured(kind, node));
    }
    return known;
  }

  Matrix read() const {
    for (const Node& section : root_.children) {
      if (!has(sections, section.key)) {
        throw section.error(fmt::format("a matrix file has no table '{}'{}",
                                        excerpt(section.key, 60),
                                        wf::did_you_mean(section.key, sections)));
      }
    }
    const Node* lists = root_.find("matrix");
    if (lists == nullptr) {
      throw root_.error("the file has no [matrix] table");
    }
    table(*lists, "matrix", "[matrix]");
    Matrix matrix{.file = file_,
                  .content = root_.value,
                  .run = run_options(),
                  .excludes = rules("exclude"),
                  .expected_failures = rules("expect_fail")};
    matrix.providers = choices(matrix, Kind::provider, lists->find("providers"));
    matrix.harnesses = choices(matrix, Kind::harness, lists->find("harnesses"));
    matrix.environments = choices(matrix, Kind::environment, lists->find("environments"));

    if (const Node* checks = lists->find("checks")) {
      matrix.checks = checks->children;
    }

    const Strings exposures =
        strings_at(constraint_schema(Kind::environment).at("exposures"), "one_of");
    matrix.exposures = listed_names(lists->find("exposures"), "exposure", exposures);
    check_rules_name(matrix, 3, exposures);

    const std::vector<ModelChoice> models = known_models();
    const Strings names = listed_names(lists->find("models"), "model", names_of(models));
    matrix.models =
        select(models, names.empty() ? Strings{"scripted"} : names, [](ModelChoice&) {});
    check_rules_name(matrix, 4, names_of(models));
    for (const ModelChoice& model : models) {
      if (model.live && !model.live->key_env.empty()) {
        matrix.key_variables.push_back(model.live->key_env);
      }
    }
    for (const Node& family : named_tables("family")) {
      matrix.families.push_back(read_family(family, matrix));
    }
    for (const Node& service : named_tables("service")) {
      check_service_table(service, matrix);
    }
    return matrix;
  }

private:
  json::value table(const Node& node, std::string_view schema_name, std::string_view title) const {
    const json::object& schema = table_schema(schema_name);
    json::object values = checked_table(node, schema, title, file_.parent_path());
    if (const auto missing = missing_key(schema, values)) {
      throw node.error(fmt::format("{} needs the key '{}'", title, *missing));
    }
    return values;
  }

  /// The tables [SECTION.NAME].
  std::vector<Node> named_tables(const std::string& section) const {
    const Node* node = root_.find(section);
    if (node == nullptr) {
      return {};
    }
    const auto is_table = [](const Node& child) { return child.value.is_object(); };
    const auto other = std::find_if_not(node->children.begin(), node->children.end(), is_table);
    if (!is_table(*node) || other != node->children.end()) {
      throw(other != node->children.end() ? *other : *node)
          .error(fmt::format("settings go in a table with a name, written [{}.NAME]", section));
    }
    for (const Node& child : node->children) {
      const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
      };
      if (child.key.empty() || !std::all_of(child.key.begin(), child.key.end(), plain)) {
        throw child.error(
            fmt::format("the name '{}' may hold only letters, digits, '-', '_' and '.'",
                        excerpt(child.key, 60)));
      }
    }
    return node->children;
  }

  RunOptions run_options() const {
    const Node* node = root_.find("run");
    const json::value values =
        table(node != nullptr ? *node : Node{.value = json::object()}, "run", "[run]");
    const auto integer = [&](const char* key) { return integer_at(values, key).value_or(0); };
    return {std::chrono::seconds(integer("timeout_seconds")),
            std::chrono::seconds(integer("exit_grace_seconds")),
            static_cast<std::size_t>(integer("retries")), text_at(values, "evidence") == "all"};
  }

  Choice configured(Kind kind, const Node& node) const {
    const std::string title = fmt::format("[{}.{}]", name_of(kind), node.key);
    const Node* named = node.find("plugin");
    if (named != nullptr && !named->value.is_string()) {
      throw named->error("'plugin' must be a string, not " + excerpt(dump(named->value), 60));
    }
    const std::string plugin = named != nullptr ? text_at(node.value, "plugin") : node.key;
    const Manifest* manifest = plugins_.find(kind, plugin);
    if (manifest == nullptr) {
      for (const Node& member : node.children) {
        if (named == nullptr && wf::edit_distance(member.key, "plugin") <= 2) {
          throw member.error(
              fmt::format("{} has no key '{}'; did you mean 'plugin'?", title, member.key));
        }
      }
      throw(named != nullptr ? *named : node)
          .error(fmt::format("there is no {} plugin '{}'{}", name_of(kind), excerpt(plugin, 60),
                             wf::did_you_mean(plugin, plugins_.names(kind))));
    }
    const json::object& core_keys = core_key_schema(kind);
    json::object schema = core_keys;
    schema.insert(manifest->settings.begin(), manifest->settings.end());
    Choice choice{.name = node.key, .manifest = *manifest, .core = json::object(), .table = node};
    for (const auto& member : checked_table(node, schema, title, file_.parent_path())) {
      (core_keys.contains(member.key()) ? choice.core.get_object() : choice.settings)
          .insert(member);
    }
    if (const Node* overrides = node.find("constraints")) {
      checked_table(*overrides, constraint_schema(kind),
                    fmt::format("[{}.{}.constraints]", name_of(kind), node.key), {});
    }
    return choice;
  }

  std::vector<Choice> choices(const Matrix& matrix, Kind kind, const Node* list) const {
    const std::vector<Choice> known = known_choices(kind, list->place);
    check_rules_name(matrix, static_cast<std::size_t>(kind), names_of(known));
    auto chosen = select(known, listed_names(list, name_of(kind), names_of(known)),
                         [](Choice& choice) { choice.wildcard = true; });
    for (const Choice& choice : chosen) {
      const auto missing = missing_key(choice.manifest.settings, choice.settings);
      if (missing && (!choice.wildcard || !choice.table.key.empty())) {
        throw choice.table.error(fmt::format("{} needs the key '{}' in [{}.{}]", choice.label(),
                                             *missing, name_of(kind), choice.name));
      }
    }
    return chosen;
  }

  std::vector<ModelChoice> known_models() const {
    std::vector<ModelChoice> models{{"scripted"}};
    for (const Node& node : named_tables("model")) {
      const json::value values = table(node, "model", fmt::format("[model.{}]", node.key));
      const auto count = [&](const char* key) { return integer_at(values, key).value_or(0); };
      ModelChoice model{.name = node.key,
                        .fault = {static_cast<int>(count("fail_status")),
                                  static_cast<std::size_t>(count("fail_after")),
                                  static_cast<std::size_t>(count("fail_times"))}};
      if ((text_at(values, "kind") == "replay") != (node.find("file") != nullptr)) {
        throw node.error(R"(kind = "replay" and the key 'file' go together)");
      }
      if (model.fault.status == 0 &&
          (node.find("fail_after") != nullptr || model.fault.times != 0)) {
        throw node.error("'fail_after' and 'fail_times' need the key 'fail_status'");
      }
      if (node.find("file") != nullptr) {
        model.replay_file = text_at(values, "file");
      }
      model.live = read_live_choice(node, values);
      add_or_replace(models, std::move(model));
    }
    return models;
  }

  std::vector<Rule> rules(const std::string& section) const {
    const std::string title = fmt::format("[[{}]]", section);
    const Node* node = root_.find(section);
    if (node != nullptr && !node->value.is_array()) {
      throw node->error(fmt::format("'{}' is a list of tables, each written {}", section, title));
    }
    std::vector<Rule> found;
    for (const Node& item : node != nullptr ? node->children : std::vector<Node>()) {
      const json::value values = table(item, section, title);
      Rule& rule =
          found.emplace_back(Rule{{}, text_at(values, "reason"), text_at(values, "seam"), item});
      for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
        rule.patterns[axis] = id_text(field(values, axis_names[axis]));
      }
      if (std::all_of(rule.patterns.begin(), rule.patterns.end(),
                      [](const std::string& pattern) { return pattern.empty(); })) {
        throw item.error(title +
                         " must name a provider, harness, environment, exposure, model or task");
      }
    }
    return found;
  }

  const fs::path& file_;
  const Discovered& plugins_;
  Node root_;
};

} // namespace

bool Rule::matches(const Axes& axes) const {
  return std::equal(patterns.begin(), patterns.end(), axes.begin(),
                    [](const std::string& pattern, const std::string& name) {
                      return pattern.empty() || glob_matches(pattern, name);
                    });
}

Node read_matrix_document(const fs::path& file) {
  return parse_document(read_user_file(file, max_matrix_bytes), file);
}

Matrix read_matrix(const fs::path& file, const Discovered& plugins) {
  return Reader(file, plugins).read();
}

Choice read_choice(const std::optional<fs::path>& file, const Discovered& plugins, Kind kind,
                   const std::string& name) {
  const fs::path path = file.value_or("");
  const Reader reader(path, plugins);
  if (file) {
    reader.read();
  }
  const std::vector<Choice> known = reader.known_choices(kind, "");
  const auto found = std::find_if(known.begin(), known.end(),
                                  [&](const Choice& choice) { return choice.name == name; });
  if (found == known.end()) {
    throw Error::bad_input(fmt::format("there is no {} '{}'{}", name_of(kind), excerpt(name, 60),
                                       wf::did_you_mean(name, names_of(known))));
  }
  return *found;
}

Choice default_choice(const Manifest& manifest) {
  return {manifest.name, manifest, with_defaults(manifest.settings, {})};
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(const Strings& patterns, const std::string& text) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return glob_matches(pattern, text); });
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

std::string id_text(const json::value& id) {
  if (id.is_int64()) {
    return std::to_string(id.get_int64());
  }
  return id.is_string() ? std::string(id.get_string()) : "";
}

} // namespace wfcore
