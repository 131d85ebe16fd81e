#pragma once

#include "sandbox_folder.hpp"

#include <wfcore/provider.hpp>

namespace bubblewrap {

namespace fs = std::filesystem;
using daemonless::SandboxFolder;

/// Each command is a bwrap of its own over the sandbox's folders: the host's /usr read-only, fresh
/// namespaces, no capabilities and no network. It needs no daemon and no image.
class Bubblewrap : public wf::Provider {
public:
  static wf::Manifest manifest();
  explicit Bubblewrap(const wf::Config& config);

  wf::Json pinned_settings() const override;
  wf::Json constraints() const override;
  std::string probe() override;
  wf::SandboxInfo create(const wf::SandboxSpec& spec) override;
  int exec(const std::string& name, const wf::Command& command,
           const wf::Streams& streams) override;
  void destroy(const std::string& name) override;
  wf::Strings list() override;

protected:
  const fs::path& root() const { return root_; }

private:
  fs::path root_;
  std::int64_t uid_;
  wf::Strings hidden_paths_;
};

} // namespace bubblewrap
