#pragma once

#include "domain/constraints.hpp"
#include "domain/conversation.hpp"

namespace wfcore {

/// How a harness says that it names an MCP tool for the model.
struct Naming {
  std::string prefix{};
  /// Between server and tool. Nothing if the server's name is left out.
  std::optional<std::string> separator{};
  /// Prefix and server form a namespace, and the tool keeps its own name inside it.
  bool namespaced = false;
  /// The characters other than letters and digits that are kept. Nothing keeps all.
  std::optional<std::string> kept_punctuation{};
  std::string replacement = "_";
  std::size_t max_length = 0;       ///< Zero for none.
  std::string overflow = "refused"; ///< Or "cut", "middle-cut" or "hashed".

  /// Before any shortening.
  ToolName full_name(std::string_view server, std::string_view tool) const;
  bool overflows(const ToolName& full) const {
    return max_length != 0 && full.name.size() > max_length;
  }
  /// What the model sees. A hash is the harness's own, so a hashed name has only the right shape.
  ToolName final_name(std::string_view server, std::string_view tool) const;
  bool predicts(std::string_view server, std::string_view tool, const ToolName& shown) const;
};

/// From a harness's constraints. Nothing if it declares no naming, so that any naming passes.
std::optional<Naming> naming_from(const Constraints& constraints);

} // namespace wfcore
