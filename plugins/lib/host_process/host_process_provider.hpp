#pragma once

#include "root_setting.hpp"
#include "sandbox_folder.hpp"

#include <wfcore/provider.hpp>

namespace host_process {

namespace fs = std::filesystem;
using daemonless::SandboxFolder;

/// A provider without a daemon. A sandbox is a folder, and its commands are the host's processes,
/// which carry a mark in their variables so that any process can find and end them.
class HostProcessProvider : public wf::Provider {
public:
  static constexpr const char* mark_variable = "WFCORE_SANDBOX";

  HostProcessProvider(const std::string& plugin, const wf::Config& config);

  wf::Json pinned_settings() const override;
  wf::SandboxInfo create(const wf::SandboxSpec& spec) override;
  void destroy(const std::string& name) override;
  wf::Strings list() override;

protected:
  /// Fills a new sandbox's folder. If it throws, the folder is removed.
  virtual wf::SandboxInfo prepare(const wf::SandboxSpec& spec, const SandboxFolder& folder) = 0;

  SandboxFolder folder_of(const std::string& name) const { return {root_, name}; }
  /// The value of mark_variable. Throws Error::refused if there is no such sandbox.
  static std::string mark_of(const SandboxFolder& folder);
  static wf::Json constraints_with(const wf::Strings& features, int max_argument_bytes);

private:
  fs::path root_;
};

} // namespace host_process
