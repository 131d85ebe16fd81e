#include "features/upkeep/upkeep_commands.hpp"

#include "features/command/loading.hpp"
#include "features/command/terminal.hpp"
#include "matrix/json_schema.hpp"

namespace wfcore {

int schema_command(const Arguments& arguments) {
  print(arguments.name == "matrix"
            ? dump_indented(matrix_json_schema(find_plugins(arguments)))
            : read_file(own_prefix() / "share/wfcore/schemas" / (arguments.name + ".schema.json")));
  return all_well;
}

} // namespace wfcore
