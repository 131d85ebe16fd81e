#include "run/records/reading.hpp"

#include "base/text.hpp"
#include "plugin/discovery.hpp"
#include "plugin/instance.hpp"
#include "worker/worker.hpp"

#include <fstream>

namespace wfcore {

bool has_own_records(const fs::path& path) {
  std::ifstream file(fs::is_regular_file(path) ? path : fs::path());
  std::string line;
  while (std::getline(file, line) && trim(without_bom(line)).empty()) {
  }
  const json::value first = try_parse_json(without_bom(line)).value_or(nullptr);
  const auto is_own_key = [](const json::key_value_pair& member) {
    return has({"task", "reward", "tokens", "answer"}, member.key());
  };
  return !field(first, "task").is_null() &&
         (field(first, "calls").is_array() || std::ranges::all_of(first.get_object(), is_own_key));
}

ReadRecords read_by_plugin(const fs::path& path, const std::vector<fs::path>& plugin_folders,
                           double since) {
  ReadRecords read;
  for (const Manifest& plugin : discover_plugins(plugin_folders).plugins) {
    if (plugin.kind != PluginKind::reader) {
      continue;
    }
    const WorkerOutcome outcome = run_worker(ReadJob{plugin.path, fs::absolute(path), since});
    decode_into(field(outcome.value(), "records"), read.records, "records");
    if (read.records) {
      break;
    }
    read.formats.push_back(plugin.summary);
  }
  return read;
}

json::value serve_read(const ReadJob& job) {
  const Instance reader({job.reader, {}});
  return reader
      .call_optional("read", reader.library().reader.read,
                     {{"path", job.path.string()}, {"since", job.since}})
      .value_or(json::object());
}

} // namespace wfcore
