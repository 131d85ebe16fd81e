#pragma once

// The cleanup journal: a file for each sandbox, written before the sandbox is made and removed
// after it is destroyed. The run and its worker hold a lock on it, so an unlocked file was left
// behind.

#include "domain/constraints.hpp"
#include "domain/manifest.hpp"
#include "plan/sandbox_name.hpp"
#include "support/fd.hpp"

#include <functional>

namespace wfcore {

class JournalEntry {
public:
  /// Nothing if the journal already holds a sandbox of this name.
  static std::optional<JournalEntry> record(const PluginConfig& provider, const std::string& name);

  const fs::path& file() const { return file_; }
  const std::string& name() const { return name_; }

  /// The sandbox is gone. An entry that is dropped without this stays for `sweep`.
  void erase() const;

  /// Destroys the sandbox in a worker of its own, and erases the entry. Throws Error.
  void destroy_and_erase() const;

  /// Destroys the sandbox of an entry that nobody holds. Returns false if somebody does. Throws
  /// Error.
  static bool reclaim(const fs::path& file);

  struct Swept {
    std::string name;
    std::string failure; ///< Empty if it was removed.
  };
  /// Removes every sandbox whose run has ended, and returns how many belong to live runs.
  static std::size_t sweep(const std::function<void(const Swept&)>& report);

private:
  JournalEntry(fs::path file, Fd lock, PluginConfig provider, std::string name)
      : file_(std::move(file)), lock_(std::move(lock)), provider_(std::move(provider)),
        name_(std::move(name)) {}

  fs::path file_;
  Fd lock_;
  PluginConfig provider_;
  std::string name_;
};

/// Records a fresh name that fits the provider's constraints, of about this length.
JournalEntry record_fresh_name(const PluginConfig& provider, const Constraints& constraints,
                               std::size_t length = NameMaker::usual_length);

/// For a worker: keeps `sweep` off the entry even if the run itself is killed.
Fd hold_journal_entry(const fs::path& file);

} // namespace wfcore
