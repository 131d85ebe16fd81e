#include "features/report/causes.hpp"

#include "base/text.hpp"
#include "domain/episode_id.hpp"

namespace wfcore {
namespace {

enum Axis : std::size_t { provider, harness, environment, model };
constexpr std::array axis_names{"provider", "harness", "environment", "model"};

/// Past this many distinct reasons, new ones are told apart by their fix alone, to bound memory.
constexpr std::size_t most_groups = 1000;
constexpr std::size_t longest_reason = 2000;
constexpr std::size_t most_ids_in_command = 3;

std::array<std::string, 4> parts_of(const Result& result) {
  return {result.provider, result.harness, result.environment, result.model};
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  for (std::size_t at = text.find(word, from); !word.empty() && at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_letter(text[at - 1])) &&
        (end == text.size() || !is_word_letter(text[end]))) {
      return at;
    }
  }
  return std::string_view::npos;
}

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

std::string without_numbers(std::string_view text) {
  static const Strings telling{"status", "signal", "code", "answered", "HTTP"};
  std::string general;
  std::string_view previous;
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_letter));
    if (word.empty()) {
      general += text.front();
    } else {
      general += has_digit(word) && !has(telling, previous) ? "#" : word;
      previous = word;
    }
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return general;
}

std::string generalised(std::string text, const Result& result) {
  const auto mask = [&text](const std::string& name) {
    for (std::size_t at = 0; (at = find_word(text, name, at)) != std::string::npos; ++at) {
      text.replace(at, name.size(), "#");
    }
  };
  mask(result.sandbox_name);
  // The task "1" must not take the 1 of "status 1".
  if (result.task.find_first_not_of("0123456789") != std::string::npos) {
    mask(result.task);
  }
  auto names = parts_of(result);
  std::ranges::sort(names, std::greater(), &std::string::size);
  std::ranges::for_each(names, mask);
  return without_numbers(text);
}

/// The parts that can break this line, the likeliest first.
std::vector<Axis> suspects(const Result& result) {
  if (result.kind == ResultKind::check) {
    return {!result.provider.empty() ? provider : !result.harness.empty() ? harness : environment};
  }
  if (result.is_derived()) {
    return {result.kind == ResultKind::parity ? environment : model};
  }
  if (result.status == Status::error) {
    // The machinery's errors name what broke, or for a crash, its kind and plugin.
    std::vector axes{provider, harness, environment, model};
    std::ranges::sort(axes, {}, [&result, parts = parts_of(result)](Axis axis) {
      return std::pair(std::min(find_word(result.reason, parts.at(axis)),
                                find_word(result.reason, axis_names.at(axis))),
                       axis);
    });
    return axes;
  }
  if (result.seam == Seam::sandbox) {
    return {provider, environment};
  }
  if (result.seam == Seam::cleanup) {
    return {provider, harness};
  }
  if (result.seam == Seam::verification) {
    return {environment, model, harness, provider};
  }
  return {harness, provider, environment, model};
}

Result example_of(const Result& result) {
  Result example = result;
  example.calls = {};
  example.attempts = {};
  example.reason = excerpt(result.reason, longest_reason);
  return example;
}

std::string literal_glob(std::string_view text) {
  std::string glob;
  for (const char letter : text) {
    glob += contains("*?[\\", {&letter, 1}) ? std::string{'\\', letter} : std::string(1, letter);
  }
  return glob;
}

/// The segments that all ids share, and * for the others. The last segment takes the rest.
std::string common_glob(const Strings& ids, std::size_t segments) {
  std::vector<std::string_view> rests(ids.begin(), ids.end());
  Strings parts;
  while (parts.size() < segments) {
    std::optional<std::string_view> first;
    bool shared = true;
    for (std::string_view& rest : rests) {
      const std::string_view part =
          parts.size() + 1 < segments ? rest.substr(0, rest.find('/')) : rest;
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
      first = first.value_or(part);
      shared = shared && part == first;
    }
    parts.push_back(shared && first && first != "*" ? literal_glob(*first) : "*");
  }
  return join(parts, "/");
}

void absorb(Cause& cause, const Result& example, const Strings& ids) {
  if (cause.ids.empty() || example.key() < cause.example.key()) {
    cause.example = example;
  }
  cause.ids.insert(cause.ids.end(), ids.begin(), ids.end());
}

} // namespace

std::string general_reason(const Result& result) {
  return generalised(excerpt(result.reason, longest_reason), result);
}

std::string only_pattern(const Result& result) {
  if (result.task == every_task) {
    return result.id;
  }
  return result.id.ends_with(result.task)
             ? result.id.substr(0, result.id.size() - result.task.size()) +
                   literal_glob(result.task)
             : literal_glob(result.id);
}

Causes::Causes(const RunRecord& record) : run_again_(record.again) {
  if (run_again_.empty()) {
    run_again_ = {"wfcore", "run", record.matrix_file};
  }
  for (const RecordedPlugin& plugin : record.plugins) {
    owners_[{name_of(plugin.kind), plugin.name}] = plugin.owner;
  }
}

void Causes::add(const Result& result) {
  const Parts parts = parts_of(result);
  if (result.kind == ResultKind::episode && result.status != Status::skip) {
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
      bool& passed = passed_.at(axis)[parts.at(axis)];
      passed = passed || result.status == Status::pass || result.status == Status::flaky ||
               result.status == Status::xpass;
    }
  }
  if (!result.is_broken()) {
    return;
  }
  const std::string head =
      join({name_of(result.status), name_of(result.kind), name_of(result.seam), ""}, "\n");
  std::string key = head + general_reason(result);
  if (groups_.size() >= most_groups && !groups_.contains(key)) {
    key = head + (groups_.size() < 2 * most_groups ? generalised(result.fix, result) : "");
  }
  Lines& lines = groups_[key][parts];
  if (lines.ids.empty() || result.key() < lines.example.key()) {
    lines.example = example_of(result);
  }
  lines.ids.push_back(result.id);
}

/// Nothing if the members have no part in common that could be at fault.
std::optional<std::size_t> Causes::blamed_axis(const Members& members) const {
  const Parts& parts = members.front()->first;
  std::vector<Axis> axes = suspects(members.front()->second.example);
  const Axis likeliest = axes.front();
  // That all share the run's only provider says nothing against it.
  std::erase_if(axes, [&](Axis axis) {
    return (axis != likeliest && passed_.at(axis).size() < 2) ||
           std::ranges::any_of(members, [&](const auto* member) {
             return member->first.at(axis) != parts.at(axis);
           });
  });
  for (const Axis axis : axes) {
    const auto part = passed_.at(axis).find(parts.at(axis));
    if (part != passed_.at(axis).end() && !part->second) {
      return axis;
    }
  }
  return axes.empty() ? std::nullopt : std::optional<std::size_t>(axes.front());
}

std::vector<Cause> Causes::list() const {
  std::map<Strings, Cause> causes;
  const auto blame = [&](const Members& members, std::size_t axis, const std::string& group) {
    Cause found;
    for (const auto* member : members) {
      absorb(found, member->second.example, member->second.ids);
    }
    const Result& example = found.example;
    const std::string& name = members.front()->first.at(axis);
    const auto part = passed_.at(axis).find(name);
    // A part that passed nowhere is one cause at each seam, however its harnesses word it.
    const bool wholly_broken =
        example.kind == ResultKind::episode && part != passed_.at(axis).end() && !part->second;
    Cause& cause = causes[{name_of(example.status), example.where(), axis_names.at(axis), name,
                           wholly_broken ? "" : group}];
    if (!cause.ids.empty()) {
      cause.other_reasons.push_back(example.key() < cause.example.key() ? cause.example.reason
                                                                        : example.reason);
    }
    absorb(cause, example, found.ids);
  };
  for (const auto& [key, group] : groups_) {
    Members members;
    for (const auto& member : group) {
      members.push_back(&member);
    }
    if (const auto axis = blamed_axis(members)) {
      blame(members, *axis, key);
      continue;
    }
    std::map<std::pair<Axis, std::string>, Members> split;
    for (const auto* member : members) {
      const Axis axis = suspects(member->second.example).front();
      split[{axis, member->first.at(axis)}].push_back(member);
    }
    for (const auto& [part, its_members] : split) {
      blame(its_members, blamed_axis(its_members).value_or(part.first), key);
    }
  }
  std::vector<Cause> listed;
  for (auto& [key, cause] : causes) {
    cause.status = enum_named<Status>(key[0]).value();
    cause.where = key[1];
    cause.kind = key[2];
    cause.name = key[3];
    if (const auto owner = owners_.find({cause.kind, cause.name}); owner != owners_.end()) {
      cause.owner = owner->second;
    }
    std::ranges::sort(cause.ids);
    cause.ids.erase(std::unique(cause.ids.begin(), cause.ids.end()), cause.ids.end());
    cause.again = again(cause);
    listed.push_back(std::move(cause));
  }
  std::ranges::sort(listed, {}, [](const Cause& cause) {
    return std::pair(-std::ssize(cause.ids), cause.example.key());
  });
  return listed;
}

Strings Causes::again(const Result& result) const {
  Strings argv = run_again_;
  argv.insert(argv.end(), {"--only", only_pattern(result)});
  return argv;
}

Strings Causes::again(const Cause& cause) const {
  const std::size_t segments = cause.example.kind == ResultKind::check ? 3 : 6;
  Strings argv = run_again_;
  if (cause.ids.size() > most_ids_in_command) {
    argv.insert(argv.end(), {"--only", common_glob(cause.ids, segments)});
    return argv;
  }
  for (const std::string& id : cause.ids) {
    argv.insert(argv.end(), {"--only", common_glob({id}, segments)});
  }
  return argv;
}

} // namespace wfcore
