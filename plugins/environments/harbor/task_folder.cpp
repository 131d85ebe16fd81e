#include "task_folder.hpp"

#include "config.hpp"
#include "ignored_files.hpp"
#include "solution.hpp"
#include "trial.hpp"

#include <wfcore/links.hpp>

#include <set>

namespace harbor {
namespace {

/// Harbor hides the comments at the top that mark a benchmark's files.
std::string without_canary(std::string text) {
  for (;;) {
    const std::size_t end = text.find('\n');
    const std::string line = common::lower_case(common::trim(text.substr(0, end)));
    const bool is_comment =
        line.starts_with('#') || (line.starts_with("<!--") && line.ends_with("-->"));
    if (!is_comment || line.find("canary") == line.npos) {
      return std::string(common::trim(text));
    }
    text.erase(0, end == text.npos ? end : end + 1);
  }
}

/// Fills in `${NAME}` and `${NAME:-default}` from the matrix, never from the host: a task is
/// someone else's file, and could name any key. Returns the skip for one without a value.
std::optional<wf::Skip> resolve(wf::StringMap& variables, const std::string& id,
                                const Options& options) {
  for (auto& [key, value] : variables) {
    if (!value.starts_with("${") || !value.ends_with('}')) {
      continue;
    }
    const std::string inner = value.substr(2, value.size() - 3);
    const std::size_t split = inner.find(":-");
    const std::string name = inner.substr(0, split);
    if (name.empty() || name.find_first_of(":}") != name.npos) {
      continue;
    }
    if (const auto given = options.variables.find(name); given != options.variables.end()) {
      value = given->second;
    } else if (split != inner.npos) {
      value = inner.substr(split + 2);
    } else {
      return wf::Skip{"missing-variable",
                      ("task " + id).append(" needs the variable ").append(name),
                      "give it in the environment's setting 'variables'"};
    }
  }
  return std::nullopt;
}

std::optional<wf::Skip> unsupported_skip(const fs::path& folder, const TaskConfig& config) {
  wf::Strings features = config.unsupported;
  if (fs::exists(folder / "environment/docker-compose.yaml")) {
    features.emplace_back("the services of a compose file");
  }
  if (features.empty()) {
    return std::nullopt;
  }
  return wf::Skip{"task-unsupported",
                  "task " + folder.filename().string() +
                      " needs what wfcore cannot give: " + common::join(features),
                  "run this task with Harbor itself"};
}

/// What only the user can waive.
std::optional<wf::Skip> waivable_skip(const std::string& id, const TaskConfig& config,
                                      const Options& options) {
  if (config.has_network && !options.assume_offline) {
    return wf::Skip{"needs-internet",
                    "task " + id + " may use the internet, and a sandbox has none",
                    "if it works without, set network_mode = \"no-network\" under [environment] in "
                    "its task.toml, or assume_offline = true in the matrix"};
  }
  if (config.separate_verifier && !options.share_verifier) {
    return wf::Skip{"separate-verifier",
                    "task " + id + " verifies in a second container, and an episode has one",
                    "if its tests work in the agent's sandbox, set share_verifier = true"};
  }
  return std::nullopt;
}

/// Chooses the system that the task runs on. Returns what must be copied into it.
std::vector<Copy> choose_system(wf::Task& task, const fs::path& context, const TaskConfig& config,
                                const Options& options) {
  const bool has_dockerfile = fs::exists(context / "Dockerfile");
  if (!has_dockerfile && config.image.empty()) {
    throw bad_file(context / "Dockerfile", 1, "the task needs this file, or a docker_image");
  }
  if (has_dockerfile) {
    require_contained_sources(context / "Dockerfile");
  }
  task.setup.workspace = config.workdir;
  std::vector<Copy> copies;
  if (!has_dockerfile && fs::is_directory(context)) {
    copies.push_back({context, "."});
  }
  if (!options.use_images) {
    const auto layout = has_dockerfile ? simple_layout(context / "Dockerfile") : Layout{"", copies};
    if (layout) {
      task.setup.workspace = config.workdir.empty() ? layout->workdir : config.workdir;
      return layout->copies;
    }
  }
  task.image = config.image;
  task.setup.build = config.image.empty() ? context.string() : "";
  task.setup.image_timeout = config.build_timeout;
  task.setup.needs = {"image_settings"};
  return copies;
}

void add_solution(wf::Task& task, const fs::path& folder, const std::set<fs::path>& ignored,
                  wf::StringMap variables, const Options& options) {
  std::optional<wf::Skip>& skip = task.setup.scripted_skip;
  if (!fs::is_regular_file(folder / "solve.sh")) {
    skip = {"no-solution", "task " + task.id + " has no solution/solve.sh to play",
            "add one, or use another model"};
  } else if (auto unresolved = resolve(variables, task.id, options)) {
    skip = std::move(unresolved);
  } else if (auto steps = solution_steps(folder, ignored, std::move(variables))) {
    task.solution = std::move(*steps);
  } else {
    skip = {"solution-too-large",
            "the solution of task " + task.id + " has more than " +
                std::to_string(max_solution_bytes) + " bytes, too many for a model to type",
            "make solution/ smaller, or use another model"};
  }
}

/// Names the scripts that have CRLF, for which the shell would report a missing file or command.
std::string line_end_mistakes(const fs::path& folder) {
  std::string mistakes;
  for (const char* script : {"tests/test.sh", "solution/solve.sh"}) {
    std::string first_line;
    if (fs::is_regular_file(folder / script) &&
        std::getline(std::ifstream(folder / script), first_line) &&
        common::contains(first_line, "\r")) {
      mistakes.append(script).append(" has Windows line ends, and must be saved with LF; ");
    }
  }
  return mistakes;
}

/// The files and folders of a task that wfcore reads.
constexpr std::array task_members{"task.toml", "instruction.md", "environment", "tests",
                                  "solution"};

/// Refuses links that lead out of the task, before any file is read. Returns the paths, under
/// `folder`, that .harborignore excludes.
std::set<fs::path> check_links(const fs::path& folder) {
  const fs::path root = fs::canonical(folder);
  std::set<fs::path> ignored = ignored_files(folder / "tests");
  ignored.merge(ignored_files(folder / "solution"));
  for (const char* script : {"tests/test.sh", "solution/solve.sh"}) {
    if (ignored.contains(folder / script)) {
      throw bad_file(folder / script, 1, "the task needs this file, and .harborignore excludes it");
    }
  }
  std::set<fs::path> done = ignored;
  for (const char* member : task_members) {
    wf::require_contained(folder / member, root, done);
  }
  return ignored;
}

wf::Task read_task(const fs::path& folder, const Options& options) {
  const std::set<fs::path> ignored = check_links(folder);
  TaskConfig config = read_config(folder / "task.toml");
  wf::Task task{.id = folder.filename(), .prompt = "This task cannot run."};
  wf::TaskSetup& setup = task.setup;
  // Such a task may be laid out otherwise, so its files are not checked.
  setup.skip = unsupported_skip(folder, config);
  if (setup.skip) {
    return task;
  }
  task.prompt = without_canary(read_text(folder / "instruction.md"));
  if (task.prompt.empty()) {
    throw bad_file(folder / "instruction.md", 1, "the instruction is empty");
  }
  const fs::path tests = folder / "tests";
  // A separate verifier's image may bring the script itself.
  if (!fs::is_regular_file(tests / "test.sh") &&
      (!config.separate_verifier || options.share_verifier)) {
    throw bad_file(tests / "test.sh", 1, "the task needs this file, and it is missing");
  }
  for (const auto& skip :
       {waivable_skip(task.id, config, options), resolve(config.variables, task.id, options),
        resolve(config.verifier_variables, task.id, options)}) {
    setup.skip = setup.skip ? setup.skip : skip;
  }
  setup.timeout = config.agent_timeout;
  setup.env = config.variables;
  // A task owns /tests, /logs and /solution, which there would be the host's.
  setup.conflicts = {"no_isolation", "host_files"};
  wf::Strings ignored_tests;
  for (const fs::path& path : ignored) {
    if (wf::lies_in(path, tests)) {
      ignored_tests.push_back("/tests" / path.lexically_relative(tests));
    }
  }
  task.data = TrialPlan{choose_system(task, folder / "environment", config, options),
                        tests,
                        config.verifier_variables,
                        config.verifier_timeout,
                        line_end_mistakes(folder),
                        ignored_tests}
                  .to_json();
  add_solution(task, folder / "solution", ignored, config.solution_variables, options);
  return task;
}

bool is_task(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(folder / "task.toml", unreadable)) ||
         fs::exists(fs::symlink_status(folder / "instruction.md", unreadable));
}

std::set<fs::path> task_folders(const fs::path& folder) {
  if (is_task(folder)) {
    return {fs::canonical(folder)};
  }
  std::error_code unreadable;
  std::set<fs::path> folders(fs::directory_iterator(folder, unreadable), {});
  std::erase_if(folders, [](const fs::path& entry) { return !is_task(entry); });
  return folders;
}

} // namespace

wf::Strings task_files(const fs::path& folder) {
  wf::Strings files;
  for (const fs::path& task : task_folders(folder)) {
    for (const char* member : task_members) {
      files.push_back(task / member);
    }
  }
  return files;
}

std::vector<wf::Task> read_tasks(const fs::path& folder, const Options& options) {
  if (!fs::is_directory(folder)) {
    throw wf::Error::bad_setting("path", folder.string() + " is not a folder");
  }
  std::vector<wf::Task> tasks;
  for (const fs::path& task : task_folders(folder)) {
    tasks.push_back(read_task(task, options));
  }
  if (tasks.empty()) {
    throw wf::Error::bad_setting("path", "there is no task.toml in " + folder.string() +
                                             " or in the folders directly under it");
  }
  return tasks;
}

} // namespace harbor
