#pragma once

#include "client.hpp"

#include "support/fd.hpp"

#include <filesystem>

namespace container {

/// This user's private folder in $TMPDIR, for small files. Throws Error::broken if it is another's.
std::filesystem::path notes_folder();

/// What was last learnt about one image of one daemon. It is locked while this lives, so that of
/// many episodes only the first pulls or builds, and the others wait for it.
class ImageNote {
public:
  ImageNote(const Client& client, const std::string& image);

  /// Null unless this run wrote it.
  wf::Json read(const std::string& run) const;
  void write(const std::string& run, const wf::Json& note) const;

private:
  wfcore::Fd file_;
};

} // namespace container
