// `run` and `plan`.

#include "cli/commands.hpp"

#include "check/planned_checks.hpp"
#include "report/console.hpp"
#include "report/parity.hpp"
#include "report/reward_rates.hpp"
#include "run/attempt.hpp"
#include "run/replay_recorder.hpp"
#include "run/runner.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <wfcore/spelling.hpp>

#include <fmt/chrono.h>

namespace wfcore {
namespace {

/// What --only leaves of the matrix's episodes and check items.
struct Selection {
  Selection(const Parts& parts, const Arguments& arguments, bool require_installed)
      : plan(make_plan(parts, {require_installed, arguments.only})),
        plugins(parts.matrix.checks.empty() ? Discovered() : find_plugins(arguments)),
        checks(plan_checks(parts, plugins)) {
    for (const std::string& pattern : arguments.only) {
      const auto selected = [&](const std::string& id) { return glob_matches(pattern, id); };
      if (std::ranges::none_of(ids(plan), selected)) {
        throw Error::bad_input(fmt::format("--only '{}' matches no episode of {}{}", pattern,
                                           arguments.matrix,
                                           wf::did_you_mean(pattern, ids(make_plan(parts, {})))));
      }
    }
    for (PlannedChecks& list : checks) {
      std::erase_if(list.items, [&](const std::string& item) {
        const auto selects = [&](const std::string& pattern) {
          return glob_matches(pattern, list.id_of(item));
        };
        return !arguments.only.empty() && std::ranges::none_of(arguments.only, selects);
      });
    }
  }

  Strings ids(const std::vector<Planned>& episodes) const {
    Strings all;
    for (const Planned& episode : episodes) {
      all.push_back(episode.id());
    }
    for (const PlannedChecks& list : checks) {
      for (const std::string& item : list.items) {
        all.push_back(list.id_of(item));
      }
    }
    return all;
  }

  std::vector<Planned> plan;
  Discovered plugins;
  std::vector<PlannedChecks> checks;
};

bool lacks_required_plugin(const std::vector<Planned>& plan) {
  return std::any_of(plan.begin(), plan.end(),
                     [](const Planned& episode) { return episode.required_but_unusable; });
}

json::object run_record(const Parts& parts) {
  json::array plugins;
  for (const Part* part : parts.all()) {
    const Manifest& manifest = part->choice.manifest;
    plugins.push_back(json::object{{"kind", name_of(manifest.kind)},
                                   {"name", part->name()},
                                   {"plugin", manifest.name},
                                   {"version", manifest.version},
                                   {"program_version", null_if_empty(part->program_version)},
                                   {"owner", field(part->choice.core, "owner")},
                                   {"settings", part->config.settings},
                                   {"constraints", part->constraints}});
  }
  return {{"schema_version", results_schema_version},
          {"wfcore_version", WFCORE_VERSION},
          {"abi_version", WF_ABI_VERSION},
          {"started", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)))},
          {"matrix_file", fs::absolute(parts.matrix.file).string()},
          {"matrix", parts.matrix.content},
          {"plugins", std::move(plugins)}};
}

std::map<std::string, double> reward_gates(const Matrix& matrix) {
  std::map<std::string, double> gates;
  for (const ModelChoice& model : matrix.models) {
    if (model.live && model.live->min_reward) {
      gates[model.name] = *model.live->min_reward;
    }
  }
  return gates;
}

Strings run_again(const Arguments& arguments) {
  Strings argv{"wfcore"};
  for (const std::string& folder : arguments.plugin_dirs) {
    argv.insert(argv.end(), {"--plugins-dir", folder});
  }
  argv.insert(argv.end(), {"run", arguments.matrix});
  return argv;
}

} // namespace

int plan_command(const Arguments& arguments) {
  const Parts parts = load_parts(arguments);
  const Selection selection(parts, arguments, false);
  const std::vector<Planned>& plan = selection.plan;
  const Terminal terminal = Terminal::detect();
  Summary summary;
  const auto show = [&](const Result& line) {
    summary.add(line);
    if (arguments.json) {
      print(dump(to_json(line)) + "\n");
    } else if (line.kind == "episode" && line.status != "skip") {
      print(fmt::format("{}   {}{}\n", terminal.paint(Tint::green, "RUN"), printable(line.id),
                        line.repeat ? fmt::format("   repeat {}", *line.repeat) : ""));
    }
  };
  for (const Planned& episode : plan) {
    show(planned_result(episode));
  }
  for (const PlannedChecks& list : selection.checks) {
    for (const std::string& item : list.items) {
      show(list.planned_result(item));
    }
  }
  if (!arguments.json) {
    print(fmt::format("{}\n{}\n{}{}\n", summary.skips(terminal), summary.grid(terminal),
                      summary.checks(terminal), summary.totals(terminal)));
  }
  for (const Part& harness : parts.harnesses) {
    if (harness.needs_install()) {
      tell(fmt::format("{} is not installed yet; run {}", harness.package->label(),
                       shell_words({"wfcore", "install", arguments.matrix})));
    }
  }
  return lacks_required_plugin(plan) ? could_not_run : all_well;
}

int run_command(const Arguments& arguments) {
  const auto out = arguments.out.empty() ? std::nullopt : std::optional<fs::path>(arguments.out);
  if (out) {
    require_unused_folder(*out, "--out");
  }
  const Parts parts = load_parts(arguments);
  Selection selection(parts, arguments, true);
  const std::vector<Planned>& plan = selection.plan;
  std::optional<ReplayRecorder> recorder;
  if (!arguments.save_replay.empty()) {
    recorder.emplace(arguments.save_replay, plan);
  }
  catch_interrupts();
  RunFolder folder(out, run_record(parts));

  Summary summary;
  std::size_t to_run = 0;
  for (const Planned& episode : plan) {
    summary.add_axes(episode.provider->name(), episode.harness->name());
    to_run += episode.skip ? 0 : 1;
    if (episode.skip) {
      const Result line = planned_result(episode);
      folder.append(line);
      summary.add(line);
    }
  }

  Console console({to_run + selection.ids({}).size(), folder.path(), run_again(arguments)});
  Parity parity;
  RewardRates rates(reward_gates(parts.matrix));
  const auto record = [&](const Result& result) {
    console.result(result);
    summary.add(result);
    parity.add(result);
    rates.add(result);
    if (recorder) {
      recorder->add(result);
    }
    folder.append(result);
  };
  const std::size_t jobs = arguments.jobs != 0 ? arguments.jobs : core_count();
  run_plan(plan, folder, {parts.matrix.run, jobs, arguments.keep},
           {[&](const std::string& id, const std::string& stage) { console.stage(id, stage); },
            [&](const std::string& id) { console.forget(id); }, record});
  for (PlannedChecks& list : selection.checks) {
    list.checklist.jobs = std::min(list.checklist.jobs, jobs);
    run_checks(list, folder, record);
  }
  for (const Result& difference : parity.differences()) {
    record(difference);
  }
  for (const Result& shortfall : rates.shortfalls()) {
    record(shortfall);
  }
  console.finish(summary);
  if (!rates.empty()) {
    print(rates.text());
    write_file(folder.path() / "rates.json", dump_indented(rates.to_json()));
  }
  if (recorder) {
    const std::size_t tasks = recorder->save();
    tell(tasks == 0
             ? "no live episode passed, so no replay was saved"
             : fmt::format("saved {} to {}", count_of(tasks, "task"), arguments.save_replay));
  }

  if (interrupted() != 0) {
    tell(
        fmt::format("interrupted; {} did not finish", count_of(to_run - summary.ran(), "episode")));
  }
  if (summary.failed()) {
    return something_failed;
  }
  const bool incomplete = summary.count("error") > 0 ||
                          (summary.ran() == 0 && !summary.any_check_ran()) ||
                          summary.ran() < to_run || lacks_required_plugin(plan);
  return incomplete ? could_not_run : all_well;
}

} // namespace wfcore
