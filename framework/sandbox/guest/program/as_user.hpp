#pragma once

#include <string>
#include <vector>

namespace wfcore {

/// `wf-guest as UID GID,GID... FOLDER COMMAND...`: gives the folder and all in it to that user,
/// unless it is empty, and becomes the command, as that user. Returns only if it cannot.
int become_as_user(std::vector<std::string> words);

} // namespace wfcore
