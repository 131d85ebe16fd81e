#include "input/task_file.hpp"

#include "dates.hpp"
#include "text.hpp"

#include <wfcore/spelling.hpp>

namespace workplace {
namespace {

constexpr std::size_t tasks_limit_mib = 64;
constexpr std::size_t row_limit_mib = 1;

/// A value in a row, and the way to it for messages. read_tasks() adds the file and the line.
struct Part {
  const wf::Json& value;
  std::string path;

  wf::Error error(const std::string& cause) const {
    return wf::Error::bad_input((path.empty() ? "the row" : path) + " " + cause);
  }
  wf::Error must_be(const std::string& expected) const {
    return error("must be " + expected + ", not " + shortened(value.dump(), 60));
  }

  /// Rows may carry any other keys, so a mistyped one shows only as a near miss of one we want.
  std::string near_miss(const std::string& key) const {
    for (const wf::Member& member : value.object()) {
      if (member.key != key && member.key.size() < 2 * key.size() + 2 &&
          wf::edit_distance(member.key, key) <= (key.size() + 2) / 3) {
        return "has the unknown key " + quote(member.key) + wf::did_you_mean(member.key, {key});
      }
    }
    return "";
  }

  Part optional(const std::string& key) const {
    if (!value.is_object()) {
      throw must_be("an object");
    }
    if (const std::string typo = value[key].is_null() ? near_miss(key) : ""; !typo.empty()) {
      throw error(typo);
    }
    return {value[key], path.empty() ? key : path + "." + key};
  }

  Part required(const std::string& key) const {
    Part part = optional(key);
    if (part.value.is_null()) {
      throw error("lacks the key " + quote(key));
    }
    return part;
  }

  std::vector<Part> items() const {
    if (!value.is_array()) {
      throw must_be("an array");
    }
    std::vector<Part> parts;
    for (const wf::Json& item : value.array()) {
      parts.push_back({item, path + "[" + std::to_string(parts.size()) + "]"});
    }
    return parts;
  }

  const std::string& text() const {
    if (!value.is_string()) {
      throw must_be("a string");
    }
    return value.string();
  }

  /// Gym stores nested JSON in strings.
  wf::Json unwrapped() const {
    try {
      return value.is_string() ? wf::parse_json(value.string()) : value;
    } catch (const wf::Error& failure) {
      throw error(std::string("is ") + failure.what());
    }
  }
};

std::string id_of(const Part& id, std::size_t position) {
  if (id.value.is_null()) {
    return std::to_string(position);
  }
  if (id.value.is_number() && is_digits(id.value.dump())) {
    return id.value.dump();
  }
  if (!id.value.is_string() || trim(id.value.string()).empty()) {
    throw id.must_be("a whole number or a string that is not empty");
  }
  return std::string(trim(id.value.string()));
}

/// Content is a string, or a list of text parts.
std::string text_of(const Part& content) {
  if (!content.value.is_array()) {
    return content.text();
  }
  Strings texts;
  for (const Part& part : content.items()) {
    texts.push_back(part.required("text").text());
  }
  return join(texts, "\n");
}

void read_messages(const Part& request, wf::Task& task) {
  Strings system;
  Strings user;
  if (const Part instructions = request.optional("instructions"); !instructions.value.is_null()) {
    system.push_back(instructions.text());
  }
  const Part input = request.required("input");
  if (input.value.is_string()) {
    user.push_back(input.text());
  } else {
    const Strings roles{"system", "developer", "user"};
    for (const Part& message : input.items()) {
      const Part role = message.required("role");
      const std::string speaker = fold_case(trim(role.text()));
      if (speaker == "assistant") {
        throw role.error("is 'assistant', but a task cannot hold earlier turns");
      }
      if (!has(roles, speaker)) {
        throw role.error(quote(role.text()) + " is unknown" + wf::did_you_mean(role.text(), roles));
      }
      (speaker == "user" ? user : system).push_back(text_of(message.required("content")));
    }
  }
  if (user.size() != 1) {
    throw input.error("must have one user message, not " + std::to_string(user.size()));
  }
  if (trim(user.front()).empty()) {
    throw input.error("has an empty user message");
  }
  task.prompt = user.front();
  task.system = join(system, "\n\n");
}

/// The verdict compares text, so no agent could match a date that is spelled in another way than
/// the tools ask for. It is not respelled, because a solution must stay the row's ground truth.
void require_plain_dates(const Part& arguments) {
  static const Strings date_names{"event_start",  "due_date", "last_contact_date",
                                  "follow_up_by", "time_min", "time_max"};
  const wf::Json& field = arguments.value["field"];
  for (const auto& [key, value] : arguments.value.object()) {
    const std::string& name = key == "new_value" && field.is_string() ? field.string() : key;
    if (!has(date_names, name) || !value.is_string()) {
      continue;
    }
    for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
      const auto moment = parse_moment(value.string(), order);
      if (moment && moment->text() != value.string()) {
        throw arguments.error("has " + key + " " + quote(value.string()) + "; write YYYY-MM-DD" +
                              (moment->time.empty() ? "" : " HH:MM:SS") + ", as the tools ask");
      }
    }
  }
}

wf::Array solution_of(const Part& ground_truth) {
  const wf::Json calls = ground_truth.unwrapped();
  wf::Array steps;
  for (const Part& call : Part{calls, ground_truth.path}.items()) {
    const std::string tool = call.required("name").text();
    const Part given = call.required("arguments");
    wf::Json arguments = given.unwrapped();
    if (!arguments.is_object()) {
      throw given.must_be("an object, or one in a string");
    }
    require_plain_dates({arguments, given.path});
    steps.push_back(wf::call_step(tool, std::move(arguments)));
  }
  return steps;
}

wf::Json parse_row(std::string_view line) {
  if (line.starts_with('[') || line == "{") {
    throw wf::Error::bad_input("this is not JSONL: write each task as one object on one line");
  }
  if (line.size() > row_limit_mib * 1024 * 1024) {
    throw wf::Error::bad_input("the row is past the limit of " + std::to_string(row_limit_mib) +
                               " MiB");
  }
  return wf::parse_json(line);
}

wf::Task task_of(const wf::Json& value, std::size_t position) {
  const Part row{value, ""};
  wf::Task task;
  task.id = id_of(row.optional("id"), position);
  read_messages(row.required("responses_create_params"), task);
  task.solution = solution_of(row.required("ground_truth"));
  return task;
}

} // namespace

Source task_source(const std::string& path) {
  return path.empty() ? builtin_source("tasks.jsonl") : read_source(path, tasks_limit_mib);
}

std::vector<TaskRow> read_tasks(const Source& source) {
  std::vector<TaskRow> rows;
  std::map<std::string, std::size_t> lines;
  std::string_view rest = source.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.empty()) {
      continue;
    }
    try {
      rows.push_back({number, task_of(parse_row(line), rows.size())});
    } catch (const wf::Error& failure) {
      throw source.error(number, failure.what());
    }
    const auto [earlier, is_new] = lines.emplace(rows.back().task.id, number);
    if (!is_new) {
      throw source.error(number, "duplicate id " + quote(earlier->first) + ", first on line " +
                                     std::to_string(earlier->second));
    }
  }
  return rows;
}

} // namespace workplace
