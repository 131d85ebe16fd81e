#include "startup.hpp"

#include "manifests.hpp"
#include "registry_errors.hpp"

#include <algorithm>
#include <thread>

namespace kubernetes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The item of `list` whose `key` is `value`, or null.
wf::Json find_in(const wf::Json& list, const char* key, const char* value) {
  if (list.is_array()) {
    for (const wf::Json& item : list.array()) {
      if (item[key].string_or() == value) {
        return item;
      }
    }
  }
  return {};
}

std::string cause_in(const wf::Json& state) {
  const std::string message = state["message"].string_or();
  return state["reason"].string_or("no reason given") + (message.empty() ? "" : ": " + message);
}

void throw_if_cannot_start(const wf::Json& status, const wf::Json& state) {
  const std::string waiting = state["waiting"]["reason"].string_or();
  // The kubelet tries a failed pull again, which helps unless the registry has no such image.
  const bool is_missing = (waiting == "ErrImagePull" || waiting == "ImagePullBackOff") &&
                          container::tells_of_missing_image(cause_in(state["waiting"]));
  if (is_missing || waiting == "ErrImageNeverPull" || waiting == "InvalidImageName") {
    throw wf::Error::refused("the image cannot be pulled: " + cause_in(state["waiting"]),
                             "check the settings 'image' and 'pull_secret', or load the image "
                             "into the cluster's nodes");
  }
  if (waiting.ends_with("Error")) {
    throw wf::Error::refused("the container cannot start: " + cause_in(state["waiting"]));
  }
  if (!state["terminated"].is_null()) {
    throw wf::Error::refused("the container ended at once: " + cause_in(state["terminated"]),
                             "use an image for the node's architecture, with sh and sleep");
  }
  if (status["phase"].string_or() == "Failed") {
    throw wf::Error::refused("the pod failed: " + cause_in(status));
  }
}

} // namespace

void await_running(const Kubectl& kubectl, const std::string& name, const wf::SandboxSpec& spec,
                   const wf::Json& settings) {
  std::chrono::seconds start_limit(settings["start_timeout_seconds"].integer());
  if (spec.image_timeout > 0s) {
    start_limit = std::min(start_limit, spec.image_timeout);
  }
  const std::chrono::seconds schedule_limit(settings["schedule_timeout_seconds"].integer());
  const Clock::time_point began = Clock::now();
  for (auto pause = 100ms; !wf::cancelled(); pause = std::min(pause * 2, 1000ms)) {
    const wf::Json status =
        wf::parse_json(kubectl.call({"get", "pod", name, "--output=json"}))["status"];
    const wf::Json state = find_in(status["containerStatuses"], "name", container_name)["state"];
    if (!state["running"].is_null()) {
      return;
    }
    throw_if_cannot_start(status, state);
    const wf::Json scheduled = find_in(status["conditions"], "type", "PodScheduled");
    const auto waited = Clock::now() - began;
    if (scheduled["reason"].string_or() == "Unschedulable" &&
        waited >= std::min(schedule_limit, start_limit)) {
      throw wf::Error::refused("no node takes the pod: " + cause_in(scheduled),
                               "check the settings 'node_selector' and 'requests', or raise "
                               "'schedule_timeout_seconds' if the cluster adds nodes on demand");
    }
    if (waited >= start_limit) {
      throw wf::Error::broken(
          "the pod was not running after " + std::to_string(start_limit.count()) +
              " s: " + cause_in(state.is_null() ? scheduled : state["waiting"]),
          "see its events in the diagnostics, or raise 'start_timeout_seconds'");
    }
    std::this_thread::sleep_for(pause);
  }
  throw wf::Error::broken("interrupted while the pod started");
}

} // namespace kubernetes
