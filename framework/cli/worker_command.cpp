#include "cli/commands.hpp"

#include "plugin/worker_side.hpp"
#include "run/attempt.hpp"
#include "run/journal.hpp"

namespace wfcore {

void worker_command() {
  serve_job([](const json::value& job) {
    const std::map<std::string, json::value (*)(const json::value&)> handlers{
        {"manifest", serve_manifest},
        {"describe", serve_description},
        {"episode", serve_episode},
        {"destroy", serve_destroy}};
    return handlers.at(text_at(job, "job"))(job);
  });
}

} // namespace wfcore
