// The output of `gym eval run`: one rollout a line, and the failed ones in a file beside it.

#include "common/source.hpp"
#include "common/text.hpp"
#include "records/gym_rollout.hpp"

#include <wfcore/reader.hpp>

namespace {

namespace fs = std::filesystem;

bool holds_rollouts(const fs::path& file) {
  return std::ranges::any_of(std::array{"\"responses_create_params\"", "\"_ng_"},
                             [&](auto key) { return records::begins_with_mention(file, key); });
}

bool has_content(const fs::path& file) {
  return fs::is_regular_file(file) && fs::file_size(file) > 0;
}

void read_rollouts(const fs::path& file, wf::Array& found) {
  const common::Source source = common::read_source(file, records::limit_mib);
  std::size_t number = 0;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view line = common::trim(common::take_line(rest));
    ++number;
    if (line.empty()) {
      continue;
    }
    try {
      const wf::Json rollout = wf::parse_json(line);
      if (rollout["response"].is_null() && rollout["reward"].is_null() &&
          rollout["_ng_failure_class"].is_null()) {
        throw wf::Error::bad_input("this is no rollout: it has neither 'response' nor 'reward'");
      }
      found.push_back(records::from_gym_rollout(rollout));
    } catch (const wf::Error& error) {
      throw source.error(number, error.what());
    }
    found.back().set("place", file.filename().string() + ":" + std::to_string(number));
  }
}

class GymRollouts : public wf::Reader {
public:
  static wf::Manifest manifest() {
    return {"gym-rollouts", WFCORE_VERSION, "NeMo Gym's rollouts, as JSONL"};
  }

  wf::Array read(const std::string& path, double /*since*/) const override {
    const fs::path file = path;
    const fs::path failures = file.parent_path() / (file.stem().string() + "_failures.jsonl");
    // If every rollout failed, the main file is empty.
    if (!holds_rollouts(has_content(file) ? file : failures)) {
      throw wf::Error::unsupported();
    }
    wf::Array found;
    for (const fs::path& part : {file, failures}) {
      if (has_content(part)) {
        read_rollouts(part, found);
      }
    }
    return found;
  }
};

} // namespace

WF_PLUGIN(GymRollouts)
