#pragma once

// Which of the host's files an agent must not see.

#include "matrix/matrix.hpp"

namespace wfcore {

/// The matrix file, its replays, and what the environments' settings of type "path" name. A
/// `folder` is left out, since it holds a program and not its data.
Strings input_paths(const Matrix& matrix, const std::vector<PluginSpec>& specs);

/// What is private under `folder`: the `inputs`, files such as .env and .git that usually hold
/// credentials, stored runs, and any matrix with the files that its environments and models name.
Strings private_files_in(const fs::path& folder, const Strings& inputs);

/// Adds the home, the working folder, wfcore's folders and the matrix's: all that a provider which
/// shows a part of the host must cover. `matrix_file` may be empty.
Strings with_user_folders(Strings paths, const fs::path& matrix_file);

} // namespace wfcore
