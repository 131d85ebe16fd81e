#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

/// `wfcore complete-word WORD...`, which the shells' scripts call with the words after "wfcore", up
/// to the one at the cursor. Prints "files", "folders" or "words", and after "words" a line for
/// each candidate: the word, a tab, and what it means.
int complete_word(const Strings& words);

int completion_command(const Arguments& arguments);

} // namespace wfcore
