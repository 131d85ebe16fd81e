// Takes wfcore's arguments and runs nothing. If they are bad usage, it says why and exits with 2.

#include "cli/command_line.hpp"
#include "features/command/arguments.hpp"
#include "features/command/terminal.hpp"

int main(int argc, char** argv) {
  try {
    wfcore::parse_command_line({argv + 1, argv + argc});
    return wfcore::all_well;
  } catch (const wfcore::Error& error) {
    wfcore::tell(error.what());
    return wfcore::bad_input;
  }
}
