#pragma once

#include "client.hpp"

#include <wfcore/provider.hpp>

namespace container {

/// The image that a task names or builds, ready to run.
struct TaskImage {
  std::string name;
  std::string working_folder = wf::SandboxInfo().workspace;
  wf::StringMap variables;
};

/// Pulls or builds it. Throws wf::image_unavailable if the task's image is at fault, and
/// Error::broken if the registry or the network is.
TaskImage fetch_task_image(const Client& client, const wf::SandboxSpec& spec,
                           const wf::Strings& build_options);

} // namespace container
