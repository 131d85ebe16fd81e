#pragma once

// An environment's tools grouped into apps, as the cli and api_search exposures show them.

#include "domain/catalog.hpp"

namespace wfcore {

struct Address {
  std::string app;
  std::string command;

  /// "/apps/APP/COMMAND".
  std::string path() const { return "/apps/" + app + "/" + command; }
  bool operator==(const Address&) const = default;
};

/// Both parts are safe in a file name and a URL. A tool that names no app belongs to one called
/// after the server. A tool that does not exist gets the address that it would have.
Address address_of(const Toolset& toolset, const std::string& tool);

/// Null if there is none.
const OfferedTool* tool_at(const Toolset& toolset, const Address& address);

/// In the order of the tools.
Strings app_names(const Toolset& toolset);
std::vector<const OfferedTool*> tools_of_app(const Toolset& toolset, const std::string& app);

/// The first line of its description.
std::string summary_of(const OfferedTool& tool);

} // namespace wfcore
