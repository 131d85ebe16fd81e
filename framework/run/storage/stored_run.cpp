#include "run/storage/stored_run.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "run/storage/stored_secrets.hpp"

#include <fstream>

namespace wfcore {

json::value read_run_record(const fs::path& folder) {
  constexpr std::size_t max_bytes = std::size_t{64} << 20;
  const fs::path file = folder / "run.json";
  if (std::error_code unknown; !fs::exists(file, unknown)) {
    throw Error(WF_BAD_INPUT, fmt::format("{} holds no run: it has no run.json", folder.string()),
                "name the folder that wfcore run wrote");
  }
  auto record = try_parse_json(read_user_file(file, max_bytes));
  const auto version = record ? integer_at(*record, "schema_version") : std::nullopt;
  if (!version) {
    throw Error::bad_input(file.string() + ": it is no JSON object with a schema_version");
  }
  if (*version > results_schema_version) {
    throw Error(WF_BAD_INPUT,
                fmt::format("{}: its schema_version is {}, and this wfcore reads up to {}",
                            file.string(), *version, results_schema_version),
                "use a later wfcore");
  }
  try {
    decode<RunRecord>(*record);
  } catch (const Error& error) {
    throw Error::bad_input(fmt::format("{}: {}", file.string(), error.what()));
  }
  note_stored_secrets(*record);
  return record_with_digests(std::move(record->as_object()));
}

RunRecord read_run(const fs::path& folder) {
  return decode<RunRecord>(read_run_record(folder));
}

void for_each_result(const fs::path& folder, const std::function<void(const Result&)>& take) {
  const fs::path file = folder / "results.jsonl";
  std::ifstream lines(file, std::ios::binary);
  if (!lines) {
    throw Error::bad_input(system_failure("cannot read " + file.string()).what());
  }
  std::string text;
  for (std::size_t number = 1; std::getline(lines, text); ++number) {
    const std::string_view content = trim(without_bom(text));
    const auto line = try_parse_json(content);
    if (content.empty() || (!line && lines.eof())) {
      continue;
    }
    if (!line || text_at(*line, "id").empty() || text_at(*line, "status").empty()) {
      throw Error::bad_input(fmt::format("{}:{}: this is no result with an id and a status: {}",
                                         file.string(), number, excerpt(content, 60)));
    }
    Result result;
    try {
      result = result_from_json(masked_line(*line));
    } catch (const Error& error) {
      throw Error::bad_input(fmt::format("{}:{}: {}", file.string(), number, error.what()));
    }
    take(result);
  }
}

void add_releases(json::object& record, const json::value& other) {
  const json::array& plugins = array_at(other, "plugins");
  json::array* known = record["plugins"].if_array();
  for (std::size_t at = 0; known != nullptr && at < std::min(known->size(), plugins.size()); ++at) {
    if (text_at((*known)[at], "program_version").empty() &&
        !text_at(plugins[at], "program_version").empty()) {
      (*known)[at] = plugins[at];
    }
  }
}

fs::path newest_run() {
  std::optional<std::pair<fs::file_time_type, fs::path>> newest;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("out", absent)) {
    const std::pair run(fs::last_write_time(entry.path() / "run.json", absent), entry.path());
    if (!absent && (!newest || run > *newest)) {
      newest = run;
    }
  }
  if (!newest) {
    throw Error(WF_BAD_INPUT, "there is no run under out/", "name the run's folder");
  }
  return newest->second;
}

} // namespace wfcore
