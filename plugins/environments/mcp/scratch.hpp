#pragma once

#include "mcp_client/values.hpp"

#include <filesystem>
#include <fstream>

namespace mcp {

/// A folder for servers, fresh and private.
class Scratch {
public:
  Scratch()
      : path_(std::filesystem::canonical(std::filesystem::temp_directory_path()) /
              "mcp-scratch-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) {
      throw Error::broken("cannot make " + path_ + ": " + std::generic_category().message(errno));
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  void write(const std::string& name, const std::string& content) const {
    const auto file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
      throw Error::broken("cannot write " + file.string());
    }
  }

private:
  std::string path_;
};

} // namespace mcp
