// The logs of `inspect eval`: a .eval archive, a .json file, or a folder of them.

#include "common/text.hpp"
#include "common/token_usage.hpp"
#include "eval_archive.hpp"
#include "records/record.hpp"

#include <wfcore/reader.hpp>

#include <set>

namespace {

namespace fs = std::filesystem;
using common::items_of;
using common::text_of;

/// As Inspect's own value_to_float. Null for a table or a list, which has no one value.
wf::Json reward_of(const wf::Json& value) {
  static const std::map<std::string, double> words{
      {"c", 1}, {"p", 0.5}, {"i", 0}, {"n", 0}, {"yes", 1}, {"true", 1}, {"no", 0}, {"false", 0}};
  if (value.is_bool()) {
    return value.boolean() ? 1 : 0;
  }
  const std::string word = common::lower_case(text_of(value));
  const wf::Json number = value.is_string() ? common::json_or_null(word) : value;
  return words.contains(word) ? words.at(word) : number.is_number() ? number : wf::Json();
}

/// Of the model under test alone, and not of a grader.
wf::Json tokens_of(const wf::Json& sample, const std::string& model) {
  const wf::Json& usage = sample["model_usage"][model];
  return records::token_counts(common::sum_of(usage, {"input_tokens", "input_tokens_cache_read",
                                                      "input_tokens_cache_write"}),
                               usage["output_tokens"]);
}

/// With the long texts that the log keeps apart put back.
wf::Json with_attachments(const wf::Json& value, const wf::Json& attachments) {
  constexpr std::string_view scheme = "attachment://";
  wf::Json whole = value;
  if (value.is_string() && value.string().starts_with(scheme)) {
    return attachments[value.string().substr(scheme.size())];
  }
  if (value.is_array()) {
    whole = wf::Array();
    for (const wf::Json& item : value.array()) {
      whole.push(with_attachments(item, attachments));
    }
  } else if (value.is_object()) {
    for (const wf::Member& member : value.object()) {
      whole.set(member.key, with_attachments(member.value, attachments));
    }
  }
  return whole;
}

wf::Json from_sample(const wf::Json& sample, const std::string& model, const fs::path& file) {
  const wf::Json messages = with_attachments(sample["messages"], sample["attachments"]);
  wf::Array calls;
  std::string answer;
  for (const wf::Json& message : items_of(messages)) {
    answer = text_of(message["role"]) == "assistant" ? records::text_of_content(message["content"])
                                                     : answer;
    for (const wf::Json& call : items_of(message["tool_calls"])) {
      calls.push_back(
          records::noted_call(text_of(call["function"]), call["arguments"], text_of(call["id"])));
    }
  }
  const wf::Json& scores = sample["scores"];
  const bool is_scored = scores.is_object() && !scores.object().empty();
  const std::string id = sample["id"].is_string() ? sample["id"].string() : sample["id"].dump();
  return wf::Object{
      {"calls", std::move(calls)},
      {"answer", answer},
      {"reward", is_scored ? reward_of(scores.object().front().value["value"]) : wf::Json()},
      {"tokens", tokens_of(sample, model)},
      {"failure", text_of(sample["error"]["message"])},
      {"task", id},
      {"prompt", records::last_user_text(with_attachments(sample["input"], sample["attachments"]))},
      {"place", file.filename().string() + ", sample " + id + ", epoch " + sample["epoch"].dump()}};
}

void read_log(const fs::path& file, wf::Array& found) {
  if (file.extension() != ".eval") {
    const wf::Json log = records::read_json_file(file);
    for (const wf::Json& sample : items_of(log["samples"])) {
      found.push_back(from_sample(sample, text_of(log["eval"]["model"]), file));
    }
    return;
  }
  const EvalArchive log(file);
  // An evaluation that did not end has only the second.
  const bool has_ended = log.members().contains("header.json");
  const std::string model =
      text_of(log.read(has_ended ? "header.json" : "_journal/start.json")["eval"]["model"]);
  for (const auto& [name, place] : log.members()) {
    if (name.starts_with("samples/") && name.ends_with(".json")) {
      found.push_back(from_sample(log.read(name), model, file));
    }
  }
}

bool is_log(const fs::path& file) {
  return file.extension() == ".eval" ||
         (file.extension() == ".json" && records::begins_with_mention(file, "\"eval\"") &&
          records::begins_with_mention(file, "\"run_id\"") && file.filename() != "logs.json");
}

class InspectLog : public wf::Reader {
public:
  static wf::Manifest manifest() {
    return {"inspect-log", WFCORE_VERSION, "Inspect's logs, as .eval or .json"};
  }

  wf::Array read(const std::string& path, double since) const override {
    const bool is_folder = fs::is_directory(path);
    std::set<fs::path> logs{path};
    if (is_folder) {
      logs = {fs::directory_iterator(path), fs::directory_iterator()};
    }
    std::erase_if(logs, [](const fs::path& file) { return !is_log(file); });
    if (logs.empty()) {
      throw wf::Error::unsupported();
    }
    wf::Array found;
    for (const fs::path& log : logs) {
      if (!is_folder || records::modified_at(log) >= since) {
        read_log(log, found);
      }
    }
    return found;
  }
};

} // namespace

WF_PLUGIN(InspectLog)
