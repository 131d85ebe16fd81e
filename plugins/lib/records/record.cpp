#include "records/record.hpp"

#include "common/source.hpp"
#include "common/text.hpp"

#include <sys/stat.h>

#include <fstream>
#include <optional>

namespace records {
namespace {

using common::has;
using common::text_of;

const wf::Strings shell_tools{"bash",         "bash_command",  "exec",
                              "exec_command", "execute_bash",  "run_shell_command",
                              "shell",        "shell_command", "terminal"};
const wf::Strings writing_tools{"write", "write_file"};
const wf::Strings harmless_tools{"finish",
                                 "glob",
                                 "grep",
                                 "list_dir",
                                 "list_directory",
                                 "ls",
                                 "read",
                                 "read_file",
                                 "submit",
                                 "think",
                                 "todowrite",
                                 "tool_search",
                                 "toolsearch",
                                 "todo",
                                 "update_plan",
                                 "view_image",
                                 "search_files",
                                 "grep_search",
                                 "mark_task_complete"};
const wf::Strings editing_tools{"agent",
                                "apply_patch",
                                "edit",
                                "file_editor",
                                "multiedit",
                                "patch",
                                "notebookedit",
                                "python",
                                "replace",
                                "task",
                                "text_editor",
                                "write_stdin",
                                "str_replace_editor",
                                "str_replace_based_edit_tool"};

const wf::Json& first_of(const wf::Json& arguments, std::initializer_list<const char*> keys) {
  const auto* found =
      std::ranges::find_if(keys, [&](auto key) { return !arguments[key].is_null(); });
  return arguments[found != keys.end() ? *found : *keys.begin()];
}

std::optional<std::string> command_of_shell_call(const wf::Json& arguments) {
  const wf::Json& command = first_of(arguments, {"command", "cmd", "keystrokes"});
  wf::Strings words;
  for (const wf::Json& word : common::items_of(command)) {
    words.push_back(text_of(word));
  }
  const std::string line = words.empty() ? text_of(command) : wfcore::shell_words(words);
  // Keys without a line's end are a part of a command, or go to a running program.
  if (arguments["keystrokes"].is_string() && !line.empty() && !line.ends_with('\n')) {
    return std::nullopt;
  }
  const std::string folder = text_of(arguments["workdir"]);
  return folder.empty() ? line : "cd " + wfcore::shell_words({folder}) + " && " + line;
}

std::optional<std::string> command_of_write(const wf::Json& arguments) {
  const std::filesystem::path file =
      text_of(first_of(arguments, {"file_path", "filePath", "path"}));
  if (file.empty() || !arguments["content"].is_string()) {
    return std::nullopt;
  }
  return wfcore::shell_words({"mkdir", "-p", "--", (file.parent_path() / ".").string()}) + " && " +
         wfcore::shell_words({"printf", "%s", arguments["content"].string()}) + " >" +
         wfcore::shell_words({file.string()});
}

} // namespace

wf::Json noted_call(const std::string& name, const wf::Json& arguments, const std::string& id) {
  const wf::Json parsed =
      arguments.is_string() ? common::json_or_null(arguments.string()) : nullptr;
  const wf::Json& given = parsed.is_object() ? parsed : arguments;
  wf::Json call = wf::Object{{"name", name}, {"arguments", given}, {"id", id}};
  const std::string tool = common::lower_case(name);
  const bool acts = has(shell_tools, tool) || has(writing_tools, tool);
  const auto command = has(shell_tools, tool)      ? command_of_shell_call(given)
                       : has(writing_tools, tool)  ? command_of_write(given)
                       : has(harmless_tools, tool) ? std::optional<std::string>("")
                                                   : std::nullopt;
  if (command) {
    call.set("command", *command);
  } else if (acts || has(editing_tools, tool)) {
    call.set("edits_files", true);
  }
  return call;
}

wf::Json token_counts(const wf::Json& input, const wf::Json& output) {
  if (!input.is_integer() || !output.is_integer()) {
    return {};
  }
  return wf::Object{{"input", input}, {"output", output}};
}

std::string text_of_content(const wf::Json& content) {
  wf::Strings texts;
  for (const wf::Json& part : common::items_of(content)) {
    if (part["text"].is_string()) {
      texts.push_back(part["text"].string());
    }
  }
  return content.is_string() ? content.string() : common::join(texts, "\n");
}

std::string last_user_text(const wf::Json& messages) {
  std::string text = text_of(messages);
  for (const wf::Json& message : common::items_of(messages)) {
    text = text_of(message["role"]) == "user" ? text_of_content(message["content"]) : text;
  }
  return text;
}

wf::Json read_json_file(const std::filesystem::path& file) {
  const common::Source source = common::read_source(file, limit_mib);
  try {
    return wf::parse_json(source.text);
  } catch (const wf::Error& error) {
    throw wf::Error::bad_input(source.name + ": " + error.what());
  }
}

bool begins_with_mention(const std::filesystem::path& file, std::string_view text) {
  std::string start(std::size_t{64} << 10, '\0');
  if (std::filesystem::is_regular_file(file)) {
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  }
  return common::contains(start, text);
}

double modified_at(const std::filesystem::path& file) {
  constexpr double nanoseconds = 1e9;
  struct stat status {};
  ::stat(file.c_str(), &status);
  return static_cast<double>(status.st_mtim.tv_sec) +
         static_cast<double>(status.st_mtim.tv_nsec) / nanoseconds;
}

} // namespace records
