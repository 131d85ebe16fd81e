#pragma once

#include "client.hpp"

#include <wfcore/provider.hpp>

namespace container {

/// An image's name, or else how to build it.
struct ImageSource {
  std::string name{};
  std::string context{};
  std::string dockerfile = "Dockerfile"; ///< Absolute, or relative to `context`.
  wf::Strings options{};
};

/// The image that a task names or builds, ready to run.
struct TaskImage {
  std::string name;
  wf::Json config; ///< As `image inspect` gives it.

  /// Its working folder, variables and user.
  wf::SandboxInfo settings() const;
};

/// Pulls or builds it, once in spec.run. Throws wf::image_unavailable if the task's image is at
/// fault, and Error::broken if the registry or the network is.
TaskImage fetch_task_image(const Client& client, const wf::SandboxSpec& spec,
                           const ImageSource& source);

/// The name of an image that holds only this static program, as /NAME. Makes it if it is missing.
std::string image_of_program(const Client& client, const std::string& program);

} // namespace container
