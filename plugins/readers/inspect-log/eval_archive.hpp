#pragma once

#include <wfcore/host.hpp>

#include <zip.h>

#include <memory>

/// A .eval file: a zip archive of JSON. Every error is an Error::bad_input that names the file.
class EvalArchive {
public:
  explicit EvalArchive(std::string file);

  /// Each name with its last place, since a sample that ran again is in the archive twice.
  const std::map<std::string, zip_uint64_t>& members() const { return members_; }
  wf::Json read(const std::string& name) const;

private:
  std::string file_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
  std::map<std::string, zip_uint64_t> members_;
};
