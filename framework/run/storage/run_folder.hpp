#pragma once

#include "base/files.hpp"
#include "domain/result.hpp"
#include "support/fd.hpp"

#include <functional>

namespace wfcore {

/// The folder that a run writes: run.json, results.jsonl and episodes/.
class RunFolder {
public:
  struct Stored {};

  /// Without `chosen`, a fresh folder under out/. Throws Error::bad_input if `chosen` holds
  /// anything, but for what a run that was killed at its very start leaves, if it `restarts`.
  RunFolder(const std::optional<fs::path>& chosen, const json::object& run, bool restarts = false);
  /// Opens a stored run to add to it, with the lines that `keep` takes. Throws Error::bad_input
  /// while another wfcore writes it.
  RunFolder(Stored tag, fs::path stored, const std::function<bool(const Result&)>& keep);

  const fs::path& path() const { return path_; }

  /// Replaces run.json.
  void write_record(const json::object& run) const;
  /// One thread at a time. Throws Error::broken, and leaves no torn line, if the disk is full.
  void append(const Result& result);

  /// Where an attempt's evidence goes, relative to the run. Any id gives a folder of its own.
  static std::string evidence_dir(const Result& episode, std::size_t attempt);
  /// Writes `files` and the result itself to result.evidence.
  void write_evidence(const Result& result, const StringMap& files) const;

private:
  void lock();
  void open_results(const fs::path& file);

  fs::path path_;
  Fd lock_;
  Fd results_;
};

} // namespace wfcore
