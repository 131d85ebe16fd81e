#pragma once

// A drive, a mailbox and a licence console. File content moves only between them and the workspace.

#include <wfcore/environment.hpp>

namespace office {

struct Reply {
  std::string message_id;
  std::string body;
  wf::StringMap attachments; ///< Content by file name.
};

/// What an agent has changed.
struct Changes {
  std::vector<Reply> replies;
  wf::StringMap uploads; ///< Content by file name.
};

std::vector<wf::Tool> tools();

wf::ToolResult call_tool(const std::string& tool, const wf::Json& arguments,
                         const wf::Sandbox& sandbox, Changes& changes);

/// The drive as every episode finds it: content by file name.
const wf::StringMap& drive_files();

} // namespace office
