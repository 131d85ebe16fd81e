#include "episode/task_context.hpp"

#include "base/text.hpp"
#include "sandbox/folders.hpp"

namespace wfcore {
namespace {

std::string pack_task_skills(Sandbox& sandbox, const std::string& folder,
                             const Constraints& constraints) {
  const TemporaryFolder copy("wfcore-skills");
  get_folder(sandbox.guest(), folder + "/.", copy / "skills");
  bool has_any = false;
  for (const fs::path& entry :
       std::vector<fs::path>(fs::directory_iterator(copy / "skills"), fs::directory_iterator())) {
    const bool is_skill = fs::is_regular_file(entry / "SKILL.md");
    has_any = has_any || is_skill;
    if (!is_skill) {
      fs::remove_all(entry);
    }
  }
  return has_any ? pack_context(sandbox, copy.path(), constraints).prompt_ending : "";
}

} // namespace

TaskContext pack_task_context(Sandbox& sandbox, const TaskSetup& setup, const std::string& harness,
                              const Constraints& constraints) {
  TaskContext context;
  if (const std::string folder = sandbox.resolve(setup.skills_dir); !setup.skills_dir.empty()) {
    try {
      context.prompt_ending = pack_task_skills(sandbox, folder, constraints);
    } catch (const Error& error) {
      if (error.status == WF_BROKEN) {
        throw;
      }
      context.warnings.push_back(
          fmt::format("{} was given no skills from {}: {}", harness, folder, error.what()));
    }
  }
  for (const TaskServer& server : setup.mcp_servers) {
    if (has(constraints.mcp, server.transport)) {
      context.mcp_servers.push_back(json::object{{"name", server.name},
                                                 {"url", server.url},
                                                 {"command", to_json(server.argv)},
                                                 {"sse", server.transport == "sse"}});
      continue;
    }
    context.prompt_ending +=
        fmt::format("\n\nYou can use the MCP server {} over {}: {}", server.name, server.transport,
                    server.argv.empty() ? server.url : shell_words(server.argv));
    context.warnings.push_back(
        fmt::format("{} has no MCP over {}, so only the prompt tells of the task's server {}",
                    harness, server.transport, server.name));
  }
  return context;
}

} // namespace wfcore
