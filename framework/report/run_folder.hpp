#pragma once

#include "report/result.hpp"
#include "support/fd.hpp"
#include "support/files.hpp"

namespace wfcore {

/// The folder that a run writes: run.json, results.jsonl and episodes/.
class RunFolder {
public:
  /// Without `chosen`, a fresh folder under out/. Throws Error::bad_input if `chosen` holds
  /// anything.
  RunFolder(const std::optional<fs::path>& chosen, const json::object& run);

  const fs::path& path() const { return path_; }

  /// One thread at a time. Throws Error::broken, and leaves no torn line, if the disk is full.
  void append(const Result& result);

  /// Where an attempt's evidence goes, relative to the run. Any id gives a folder of its own.
  static std::string evidence_dir(const Result& episode, std::size_t attempt);
  /// Writes `files` and the result itself to result.evidence.
  void write_evidence(const Result& result, const StringMap& files) const;

private:
  fs::path path_;
  Fd results_;
};

} // namespace wfcore
