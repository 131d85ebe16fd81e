#include "cli/commands.hpp"

#include "support/fd.hpp"
#include "support/text.hpp"

namespace wfcore {

void tell(std::string_view message) {
  write_all(STDERR_FILENO, "wfcore: " + printable(message) + "\n");
}

Discovered find_plugins(const Arguments& arguments) {
  std::vector<fs::path> folders(arguments.plugin_dirs.begin(), arguments.plugin_dirs.end());
  folders.push_back(own_library_dir() / "plugins");
  Discovered discovered = discover_plugins(folders);
  for (const std::string& problem : discovered.problems) {
    tell("warning: " + problem);
  }
  return discovered;
}

Parts load_parts(const Arguments& arguments) {
  Parts parts = gather_parts(read_matrix(arguments.matrix, find_plugins(arguments)));
  for (const Part* part : parts.all()) {
    for (const std::string& note : part->notes) {
      tell("warning: " + note);
    }
  }
  return parts;
}

} // namespace wfcore
