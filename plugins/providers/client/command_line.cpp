#include "command_line.hpp"

#include "common/text.hpp"
#include "described/placeholders.hpp"

namespace client {
namespace {

constexpr std::string_view argv_item = "{argv}";

std::string shell_text(const wf::Strings& argv) {
  wf::Strings words;
  for (const std::string& word : argv) {
    words.push_back("'" + common::replaced(word, "'", R"('\'')") + "'");
  }
  return common::join(words, " ");
}

std::string in_braces(const std::string& names) {
  return "{" + common::replaced(names, "|", "} or {") + "}";
}

} // namespace

CommandLine::CommandLine(const wf::Json& settings, std::string key, const wf::Strings& allowed,
                         const wf::Strings& required)
    : key_(std::move(key)), items_(settings[key_].strings()) {
  if (settings[key_].is_null()) {
    return;
  }
  const auto refuse = [this](const std::string& cause) {
    throw wf::Error::bad_setting(key_, "'" + key_ + "' " + cause);
  };
  if (items_.empty() || items_.front().empty()) {
    refuse("must begin with a program");
  }
  wf::Strings used;
  for (const std::string& item : items_) {
    for (const std::string& name : described::placeholders_in(item)) {
      if (!common::has(allowed, name)) {
        refuse("has the unknown placeholder {" + name + "}; it may use {" +
               common::join(allowed, "}, {") + "}");
      }
      if (name == "argv" && item != argv_item) {
        refuse("must have {argv} as an item of its own; for shell text, use {command}");
      }
      used.push_back(name);
    }
  }
  for (const std::string& names : required) {
    if (std::ranges::none_of(used,
                             [&](const auto& name) { return common::contains(names, name); })) {
      refuse("must use " + in_braces(names));
    }
  }
}

wf::Strings CommandLine::filled(wf::StringMap values, const wf::Strings& argv) const {
  values["command"] = shell_text(argv);
  wf::Strings line;
  for (const std::string& item : items_) {
    if (item == argv_item) {
      line.insert(line.end(), argv.begin(), argv.end());
    } else {
      line.push_back(described::filled(item, values));
    }
  }
  return line;
}

wf::Strings self_contained(const wf::Command& command) {
  wf::Strings line;
  for (const auto& [name, value] : command.env) {
    line.push_back(name);
    line.back().append("=").append(value);
  }
  // `env` would take a program with "=" in its name for one more variable.
  if (!command.cwd.empty() || (!line.empty() && common::contains(command.argv.at(0), "="))) {
    line.insert(line.end(),
                {"sh", "-c", R"(cd "$0" && exec "$@")", command.cwd.empty() ? "." : command.cwd});
  }
  if (!command.env.empty()) {
    line.insert(line.begin(), "env");
  }
  line.insert(line.end(), command.argv.begin(), command.argv.end());
  return line;
}

} // namespace client
