#include "cli/commands.hpp"

#include "run/service_keeper.hpp"
#include "support/interrupt.hpp"

#include <wfcore/spelling.hpp>

#include <CLI/CLI.hpp>

#include <charconv>
#include <csignal>

namespace wfcore {
namespace {

using CommandFunction = int (*)(const Arguments&);

Shard parse_shard(const std::string& text) {
  Shard shard;
  const char* end = text.data() + text.size();
  const auto index = std::from_chars(text.data(), end, shard.index);
  const bool divided = index.ec == std::errc() && index.ptr != end && *index.ptr == '/';
  const auto count = std::from_chars(divided ? index.ptr + 1 : end, end, shard.count);
  if (count.ec != std::errc() || count.ptr != end || shard.index < 1 || shard.index > shard.count) {
    throw Error::bad_input(
        fmt::format("--shard takes I/N with I from 1 to N, such as 2/4, not '{}'", text));
  }
  return shard;
}

std::size_t parse_shard_count(const std::string& text) {
  std::size_t count = 0;
  const char* end = text.data() + text.size();
  if (!text.empty() && (std::from_chars(text.data(), end, count).ptr != end || count == 0)) {
    throw Error::bad_input(fmt::format("--slurm takes a number of shards from 1, not '{}'", text));
  }
  return count;
}

class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version", "wfcore " WFCORE_VERSION);
    app_.footer("Exit status: 0 all is well; 1 a workflow failed; 2 bad usage or input;\n"
                "3 nothing failed, but something could not run.");
    app_.require_subcommand(1);
    app_.fallthrough();
    app_.add_option("--plugins-dir", arguments_.plugin_dirs, "Also load the plugins in this folder")
        ->type_name("DIR")
        ->allow_extra_args(false);

    CLI::App& run = with_matrix(add("run", "Run every compatible combination", run_command));
    run.add_option("--out", arguments_.out, "A new folder for the results (default: out/DATE-TIME)")
        ->type_name("DIR");
    run.add_option("--jobs,-j", arguments_.jobs, "Episodes at a time (default: one a core)")
        ->check(CLI::Range(1, 1024));
    run.add_flag("--keep", arguments_.keep, "Leave the sandboxes of failed episodes until sweep");
    run.add_option("--save-replay", arguments_.save_replay,
                   "Write what a live model did to a new replay file")
        ->type_name("FILE");
    run.add_flag("--resume", arguments_.resume,
                 "Finish the run in --out (default: the newest under out/)");
    with_slurm(with_selection(run));
    with_json(with_selection(
        with_matrix(add("plan", "Show what would run, what would not, and why", plan_command))));
    with_matrix(add("install", "Fetch the harnesses' programs into the cache", install_command))
        .add_option("--image-context", arguments_.image_context,
                    "Also write a build context that bakes them into an image")
        ->type_name("DIR");
    with_json(add("list", "Show the plugins, their constraints, and whether each is usable",
                  list_command));
    CLI::App& check = with_json(
        add("check", "Test a plugin and its declarations against the real thing", check_command));
    check.add_option("KIND", arguments_.kind, "The kind of plugin")
        ->required()
        ->check(CLI::IsMember({"provider", "harness", "environment"}));
    check
        .add_option("NAME", arguments_.names,
                    "Plugins, or their names in the matrix; '*' for all of its")
        ->required();
    check.add_flag("--markdown", arguments_.markdown, "Print a table of capabilities")
        ->excludes("--json");
    check.add_option("--matrix", arguments_.matrix, "Take the plugin's settings from this file")
        ->type_name("FILE");
    check.add_option("--only", arguments_.only, "Only items whose id matches; may be repeated")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    CLI::App& fresh = add("new", "Write a small plugin to start from", new_command);
    fresh.add_option("KIND", arguments_.kind, "The kind of plugin")
        ->required()
        ->check(CLI::IsMember({"provider", "harness", "environment"}));
    fresh.add_option("NAME", arguments_.name, "Lower-case letters, digits and hyphens")->required();
    fresh.add_option("DIR", arguments_.out, "A new or empty folder")->required();
    CLI::App& report =
        add("report", "Write a run's reports again, or merge shards", report_command);
    report.add_option("DIR", arguments_.names, "A run, shards, or a folder of shards")->required();
    report.add_option("--baseline", arguments_.baseline, "An earlier run, to mark what is new")
        ->type_name("DIR");
    report
        .add_option("--out", arguments_.out, "A new folder for the merge (default: out/DATE-TIME)")
        ->type_name("DIR");
    add_drift_commands();
    add("sweep", "Remove the sandboxes that ended runs left behind", sweep_command);
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& success) {
      return app_.exit(success);
    } catch (const CLI::ParseError& error) {
      throw Error(WF_BAD_INPUT, mistyped_word().value_or(error.what()), "see wfcore --help");
    }
    return functions_.at(app_.get_subcommands().front()->get_name())(arguments_);
  }

private:
  CLI::App& add(const std::string& name, const std::string& about, CommandFunction function) {
    functions_[name] = function;
    return *app_.add_subcommand(name, about);
  }
  void add_drift_commands() {
    CLI::App& diff = with_json(add("diff", "Show what changed between two runs", diff_command));
    diff.add_option("OLD", arguments_.old_run, "The earlier run's folder")->required();
    diff.add_option("NEW", arguments_.new_run, "The later run's folder")->required();
    CLI::App& bisect =
        add("bisect", "Find the first release of a harness that breaks an episode", bisect_command);
    bisect.add_option("MATRIX", arguments_.matrix, "The matrix file")->required();
    bisect
        .add_option_function<std::string>(
            "EPISODE", [this](const std::string& id) { arguments_.only = {id}; },
            "The id of one episode or check item, or a glob for it")
        ->required();
    bisect.add_option("--good", arguments_.good, "A release with which it passes")
        ->type_name("VERSION")
        ->required();
    bisect.add_option("--bad", arguments_.bad, "A release with which it fails, or 'latest'")
        ->type_name("VERSION")
        ->required();
    bisect.add_option("--family", arguments_.families, "The [family.NAME] that has the check item")
        ->type_name("NAME")
        ->allow_extra_args(false);
    bisect
        .add_option("--out", arguments_.out,
                    "A new folder for the runs (default: out/bisect-DATE-TIME)")
        ->type_name("DIR");
  }
  CLI::App& with_matrix(CLI::App& command) {
    command.add_option("MATRIX", arguments_.matrix, "The matrix file")->required();
    command.add_flag("--latest", arguments_.latest, "Take every harness's version as 'latest'");
    command.add_option("--release", arguments_.releases, "Take this version; may be repeated")
        ->type_name("HARNESS=VERSION")
        ->allow_extra_args(false);
    command.add_option("--family", arguments_.families, "Only this [family.NAME]; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    return command;
  }
  CLI::App& with_selection(CLI::App& command) {
    command
        .add_option_function<std::string>(
            "--failed", [this](const std::string& run) { arguments_.failed = run; },
            "Only what failed in this run (default: the newest under out/)")
        ->type_name("[DIR]")
        ->expected(0, 1);
    command
        .add_option("--repeat", arguments_.repeat, "Run each episode this often, to find flakes")
        ->type_name("N")
        ->check(CLI::Range(1, 10000));
    command
        .add_option_function<std::string>(
            "--shard", [this](const std::string& text) { arguments_.shard = parse_shard(text); },
            "Only the Ith of N equal parts, from 1")
        ->type_name("I/N");
    command
        .add_option("--only", arguments_.only, "Only episodes whose id matches; may be repeated")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    return command;
  }
  void with_slurm(CLI::App& command) {
    command
        .add_option_function<std::string>(
            "--slurm",
            [this](const std::string& text) { arguments_.slurm = parse_shard_count(text); },
            "Run on Slurm, as this many shards (default: 4)")
        ->type_name("[N]")
        ->expected(0, 1)
        ->excludes("--shard")
        ->excludes("--save-replay");
    command
        .add_option("--sbatch", arguments_.sbatch,
                    "For sbatch, as in --sbatch=--partition=short; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->needs("--slurm");
  }
  CLI::App& with_json(CLI::App& command) {
    command.add_flag("--json", arguments_.json, "Print one JSON object a line");
    return command;
  }

  std::optional<std::string> mistyped_word() {
    const Strings unused = app_.remaining(true);
    if (unused.empty()) {
      return std::nullopt;
    }
    const std::string& word = unused.front();
    const auto chosen = app_.get_subcommands();
    Strings valid;
    if (chosen.empty() && !word.starts_with('-')) {
      for (const auto& [name, function] : functions_) {
        valid.push_back(name);
      }
      return fmt::format("there is no command '{}'{}", word, wf::did_you_mean(word, valid));
    }
    for (const CLI::App* app : {&app_, chosen.empty() ? &app_ : chosen.front()}) {
      for (const CLI::Option* option : app->get_options()) {
        if (!option->get_lnames().empty()) {
          valid.push_back("--" + option->get_lnames().front());
        }
      }
    }
    return fmt::format("'{}' was not expected{}", word,
                       word.starts_with('-') ? wf::did_you_mean(word, valid) : "");
  }

  CLI::App app_{"Tests whole agent workflows: sandbox provider x agent harness x task environment.",
                "wfcore"};
  Arguments arguments_;
  std::map<std::string, CommandFunction> functions_;
};

/// So that the calling shell or CI job sees an interrupt, and stops too.
void pass_on_interrupt() {
  if (const int signal = interrupted()) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }
}

int run_and_report(int argc, char** argv) {
  try {

    if (argc == 2 && std::string_view(argv[1]) == "keep-service") {
      return keep_service();
    }
    const int status = CommandLine().run(argc, argv);
    pass_on_interrupt();
    return status;
  } catch (const Interruption& interruption) {
    tell(interruption.message);
    pass_on_interrupt();
    return could_not_run;
  } catch (const Error& error) {
    tell(error.fix.empty() ? error.what() : fmt::format("{}\n  fix: {}", error.what(), error.fix));
    return error.status == WF_BAD_INPUT ? bad_input : could_not_run;
  } catch (const std::exception& error) {
    tell(error.what());
    return could_not_run;
  }
}

} // namespace
} // namespace wfcore

int main(int argc, char** argv) {
  return wfcore::run_and_report(argc, argv);
}
