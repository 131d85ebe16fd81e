#include "task_file.hpp"

#include "common/source.hpp"
#include "settings.hpp"

#include <wfcore/spelling.hpp>

// Compiled in: the shared library would throw from another C++ runtime than this plugin's.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <filesystem>
#include <set>

namespace mcp {
namespace {

constexpr std::size_t tasks_limit_mib = 64;

class TaskFile {
public:
  TaskFile(std::string path, ServerTraits server)
      : path_(std::move(path)), server_(std::move(server)) {}

  std::vector<wf::Task> read() const {
    const toml::table root = parse();
    allow_keys(root, {"task"});
    std::vector<wf::Task> tasks;
    std::set<std::string> ids;
    for (const toml::table* table : tables(root, "task", "[[task]]")) {
      tasks.push_back(task(*table));
      if (!ids.insert(tasks.back().id).second) {
        throw error(*table->get("id"), "there is already a task '" + tasks.back().id + "'");
      }
    }
    if (tasks.empty()) {
      throw error_at(1, "there is no [[task]]");
    }
    return tasks;
  }

private:
  Error error_at(std::size_t line, const std::string& cause) const {
    return Error::bad_input(path_ + ":" + std::to_string(line) + ": " + cause);
  }
  Error error(const toml::node& node, const std::string& cause) const {
    return error_at(node.source().begin.line, cause);
  }

  toml::table parse() const {
    const std::string text = common::read_source(path_, tasks_limit_mib).text;
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& mistake) {
      throw error_at(mistake.source().begin.line, std::string(mistake.description()));
    }
  }

  void allow_keys(const toml::table& table, const Strings& known) const {
    for (const auto& [key, value] : table) {
      if (std::find(known.begin(), known.end(), key.str()) == known.end()) {
        throw error_at(key.source().begin.line, "unknown key '" + std::string(key.str()) + "'" +
                                                    wf::did_you_mean(key.str(), known));
      }
    }
  }

  std::vector<const toml::table*> tables(const toml::table& parent, const std::string& key,
                                         const std::string& spelling) const {
    std::vector<const toml::table*> found;
    const toml::node* node = parent.get(key);
    if (node == nullptr) {
      return found;
    }
    if (!node->is_array() || !(node->as_array()->empty() || node->is_array_of_tables())) {
      throw error(*node, "write each " + key + " under " + spelling);
    }
    for (const toml::node& item : *node->as_array()) {
      found.push_back(item.as_table());
    }
    return found;
  }

  std::string text(const toml::node& node, const std::string& what) const {
    if (!node.is_string()) {
      throw error(node, what + " must be a string in quotes");
    }
    const std::string& value = node.as_string()->get();
    if (!server_.has_scratch && value.find(scratch_mark) != std::string::npos) {
      throw error(node, "{scratch} needs a server that is started by `command`");
    }
    return value;
  }

  std::string required_text(const toml::table& table, const std::string& key) const {
    const toml::node* node = table.get(key);
    std::string value = node == nullptr ? "" : text(*node, "`" + key + "`");
    if (value.empty()) {
      throw error(node == nullptr ? table : *node, "`" + key + "` is missing or empty");
    }
    return value;
  }

  Json json(const toml::node& node) const {
    if (const toml::table* table = node.as_table()) {
      Json members = Object{};
      for (const auto& [key, value] : *table) {
        members.set(key.str(), json(value));
      }
      return members;
    }
    if (const toml::array* array = node.as_array()) {
      Json items = Array{};
      for (const toml::node& item : *array) {
        items.push(json(item));
      }
      return items;
    }
    if (node.is_integer()) {
      return node.as_integer()->get();
    }
    if (node.is_floating_point() && std::isfinite(node.as_floating_point()->get())) {
      return node.as_floating_point()->get();
    }
    if (node.is_boolean()) {
      return node.as_boolean()->get();
    }
    return text(node, "JSON has no dates, times, inf or nan, so this");
  }

  Json expected_texts(const toml::node& node) const {
    Strings texts;
    if (const toml::array* array = node.as_array()) {
      for (const toml::node& item : *array) {
        texts.push_back(text(item, "each item of `expect`"));
      }
    } else {
      texts.push_back(text(node, "`expect`"));
    }
    const auto is_blank = [](const std::string& part) { return common::trim(part).empty(); };
    if (texts.empty() || std::ranges::any_of(texts, is_blank)) {
      throw error(node, std::string(texts.size() > 1 ? "an item of " : "") +
                            "`expect` is empty, so it cannot fail; give the text that the result "
                            "must contain");
    }
    return texts;
  }

  /// `after_call` is whether a call comes before it, which may add its tool.
  Json call(const toml::table& table, bool after_call) const {
    allow_keys(table, {"tool", "arguments", "expect", "is_error"});
    const std::string tool = required_text(table, "tool");
    Json read = Object{{"tool", tool}, {"arguments", Object{}}};
    if (!wfcore::has(server_.tools, tool)) {
      const std::size_t line = table.get("tool")->source().begin.line;
      if (!after_call || !server_.tools_may_change) {
        throw error_at(line, "the server has no tool '" + tool + "'" +
                                 wf::did_you_mean(tool, server_.tools));
      }
      read.set("place",
               std::filesystem::path(path_).filename().string() + ":" + std::to_string(line));
    }
    if (const toml::node* arguments = table.get("arguments")) {
      if (!arguments->is_table()) {
        throw error(*arguments, "`arguments` must be a table, such as { name = \"value\" }");
      }
      read.set("arguments", json(*arguments));
    }
    if (const toml::node* is_error = table.get("is_error")) {
      if (!is_error->is_boolean()) {
        throw error(*is_error, "`is_error` must be true or false");
      }
      read.set("is_error", json(*is_error));
      read.set("expect", Array{});
    }
    if (const toml::node* expect = table.get("expect")) {
      read.set("expect", expected_texts(*expect));
    }
    return read;
  }

  Json files(const toml::node* node) const {
    Json contents = Object{};
    if (node == nullptr) {
      return contents;
    }
    if (!server_.has_scratch || !node->is_table()) {
      throw error(*node, server_.has_scratch
                             ? "`files` must be a table of names and contents"
                             : "`files` needs a server that is started by `command`");
    }
    for (const auto& [key, content] : *node->as_table()) {
      const std::filesystem::path name = std::filesystem::path(key.str()).lexically_normal();
      if (name.is_absolute() || !name.has_filename() || name == "." || *name.begin() == "..") {
        throw error(content, "'" + std::string(key.str()) +
                                 "' is not the name of a file inside the scratch folder");
      }
      if (content.is_table()) {
        throw error(content, "put a file name that has a dot in quotes");
      }
      contents.set(name.string(), text(content, "a file's content"));
    }
    return contents;
  }

  wf::Task task(const toml::table& table) const {
    allow_keys(table, {"id", "prompt", "system", "files", "call", "check"});
    wf::Task read{required_text(table, "id"), required_text(table, "prompt")};
    if (const toml::node* system = table.get("system")) {
      read.system = text(*system, "`system`");
    }
    Array calls;
    Array checks;
    for (const toml::table* step : tables(table, "call", "[[task.call]]")) {
      calls.push_back(call(*step, !calls.empty()));
      read.solution.push_back(
          wf::call_step(calls.back()["tool"].string(), calls.back()["arguments"]));
    }
    for (const toml::table* step : tables(table, "check", "[[task.check]]")) {
      checks.push_back(call(*step, !calls.empty()));
    }
    if (checks.empty() && std::all_of(calls.begin(), calls.end(),
                                      [](const Json& step) { return step["expect"].is_null(); })) {
      throw error(table, "nothing judges task '" + read.id +
                             "': give a [[task.call]] an `expect`, or add a [[task.check]]");
    }
    read.data = Object{{"files", files(table.get("files"))}, {"calls", calls}, {"checks", checks}};
    return read;
  }

  std::string path_;
  ServerTraits server_;
};

} // namespace

std::vector<wf::Task> read_tasks(const std::string& path, const ServerTraits& server) {
  return TaskFile(path, server).read();
}

} // namespace mcp
