#pragma once

#include "connection.hpp"

#include <wfcore/plugin.hpp>

#include <filesystem>

namespace gym {

/// One of the resources servers in the package nemo-gym, which the core runs as a service.
class PackagedServer {
public:
  explicit PackagedServer(wf::Config config) : config_(std::move(config)) {}

  /// For `describe`. Null if the matrix names a Python of its own.
  wf::Json package() const;
  bool is_installed() const { return !python().empty(); }
  Connection connection() const;

  // These need an installed package. They throw Error::bad_setting if it has no such server.
  std::filesystem::path example_file() const;
  /// For `describe`.
  wf::Json service() const;

private:
  std::string python() const;
  /// The folder that holds resources_servers, then those of the Python.
  const wf::Strings& installation() const;
  std::filesystem::path folder() const;
  std::filesystem::path config_file() const;
  wf::Strings sandbox() const;

  wf::Config config_;
  mutable wf::Strings installation_;
};

} // namespace gym
