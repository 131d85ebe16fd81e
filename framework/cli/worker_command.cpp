#include "cli/commands.hpp"

#include "check/checklist.hpp"
#include "plugin/discovery.hpp"
#include "plugin/worker_side.hpp"
#include "run/journal.hpp"
#include "sandbox/provider_calls.hpp"

namespace wfcore {

void worker_command() {
  serve_job([](const json::value& job) {
    const std::map<std::string, json::value (*)(const json::value&)> handlers{
        {"manifests", serve_manifests},
        {"describe", serve_description},

        {"destroy", serve_destroy},
        {"diagnostics", serve_diagnostics},
        {"check-provider", serve_provider_item}};
    return handlers.at(text_at(job, "job"))(job);
  });
}

} // namespace wfcore
