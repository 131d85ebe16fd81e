#include "features/report/files/capability_table.hpp"

#include "base/text.hpp"
#include "features/report/files/inert_text.hpp"

#include <fmt/format.h>

namespace wfcore {
namespace {

using Plugins = std::vector<CheckedPlugin>;

std::string row(const Strings& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

std::string table(const std::string& title, const Strings& head, const std::string& rows) {
  return rows.empty() ? ""
                      : fmt::format("## {}\n\n{}|{}|\n{}\n", title, row(head),
                                    join(Strings(head.size(), "---"), "|"), rows);
}

void add_once(Strings& names, const std::string& name) {
  if (!has(names, name)) {
    names.push_back(name);
  }
}

std::string tier_of(const std::string& id) {
  return id.substr(0, id.find('.'));
}

std::string label_of(const CheckedPlugin& plugin) {
  return markdown_cell(trim(plugin.name + " " + plugin.version));
}

std::string cell(const CheckedPlugin& plugin, const std::string& id) {
  const auto found = std::ranges::find(plugin.results, id, &Result::id);
  if (found == plugin.results.end()) {
    return "";
  }
  if (found->status == Status::skip) {
    return "skip: " + markdown_cell(found->code);
  }
  return fmt::format("{0}{1}{0}", found->status == Status::pass ? "" : "**", found->status);
}

std::string tier_table(const Plugins& plugins, const std::string& tier, Strings ids) {
  std::erase_if(ids, [&](const std::string& id) { return tier_of(id) != tier; });
  Strings head{""};
  for (const std::string& id : ids) {
    head.push_back(markdown_cell(id.substr(id.find('.') + 1)));
  }
  std::string rows;
  for (const CheckedPlugin& plugin : plugins) {
    Strings cells;
    for (const std::string& id : ids) {
      cells.push_back(cell(plugin, id));
    }
    if (!join(cells, "").empty()) {
      cells.insert(cells.begin(), label_of(plugin));
      rows += row(cells);
    }
  }
  return table("Tier: " + markdown_cell(tier), head, rows);
}

/// One row for all the plugins that skip the same items for the same reason.
std::string skip_rows(const Plugins& plugins) {
  using Why = std::array<std::string, 3>;
  std::map<std::pair<Why, Strings>, Strings> groups;
  for (const CheckedPlugin& plugin : plugins) {
    std::map<Why, Strings> skipped;
    for (const Result& result : plugin.results) {
      if (result.status == Status::skip) {
        skipped[{result.code, result.reason, result.fix}].push_back(result.id);
      }
    }
    for (const auto& [why, ids] : skipped) {
      groups[{why, ids}].push_back(markdown_cell(plugin.name));
    }
  }
  std::string rows;
  for (const auto& [group, names] : groups) {
    const auto& [why, ids] = group;
    Strings items;
    for (const std::string& id : ids) {
      items.push_back(markdown_cell(id));
    }
    rows += row({markdown_cell(why[0]), join(names), join(items), markdown_cell(why[1]),
                 markdown_cell(why[2])});
  }
  return rows;
}

std::string rows_with(const Plugins& plugins, std::initializer_list<Status> statuses) {
  std::string rows;
  for (const CheckedPlugin& plugin : plugins) {
    for (const Result& result : plugin.results) {
      if (is_one_of(result.status, statuses)) {
        rows += row({label_of(plugin), markdown_cell(result.id), markdown_cell(result.reason),
                     markdown_cell(result.fix)});
      }
    }
  }
  return rows;
}

std::string observation_rows(const Plugins& plugins, const Strings& ids) {
  std::string rows;
  for (const std::string& id : ids) {
    std::map<std::string, Strings> names;
    for (const CheckedPlugin& plugin : plugins) {
      for (const Result& result : plugin.results) {
        if (result.id == id && result.status == Status::pass && !result.reason.empty()) {
          names[result.reason].push_back(markdown_cell(plugin.name));
        }
      }
    }
    for (const auto& [observation, who] : names) {
      rows += row({markdown_cell(id), join(who), markdown_cell(observation)});
    }
  }
  return rows;
}

} // namespace

std::string capability_table(const Plugins& plugins) {
  Strings ids;
  Strings tiers;
  for (const CheckedPlugin& plugin : plugins) {
    for (const Result& result : plugin.results) {
      add_once(ids, result.id);
      add_once(tiers, tier_of(result.id));
    }
  }
  std::string text;
  for (const std::string& tier : tiers) {
    text += tier_table(plugins, tier, ids);
  }
  const Strings finding{"plugin", "item", "finding", "fix"};
  text +=
      table("Failures", finding, rows_with(plugins, {Status::fail, Status::xpass, Status::error}));
  text += table("Shortcomings", finding, rows_with(plugins, {Status::xfail}));
  text += table("Skips", {"code", "plugins", "items", "reason", "fix"}, skip_rows(plugins));
  text += table("Observations", {"item", "plugins", "observed"}, observation_rows(plugins, ids));
  return std::string(trim(text)) + "\n";
}

} // namespace wfcore
