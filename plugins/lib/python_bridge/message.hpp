#pragma once

// What the bridge and the plugin's process send each other, over Unix stream sockets.
//
// A message is two 64-bit sizes, a JSON head and a body of any bytes; descriptors travel with the
// sizes. Both sides send their requests over one link. A request's first descriptor is a socket of
// its own, on which the one reply comes, so calls can overlap and need no ids.

#include "support/fd.hpp"

#include <wfcore/host.hpp>

#include <optional>

namespace python_bridge {

using wfcore::Fd;

struct Message {
  wf::Json head = wf::Object{};
  std::string body{};
  std::vector<Fd> descriptors{};
};

/// False if the other side is gone.
bool send_message(const Fd& link, const wf::Json& head, std::string_view body = {},
                  const std::vector<int>& descriptors = {});

/// Nothing if the other side is gone, or sends something else.
std::optional<Message> receive_message(const Fd& link);

} // namespace python_bridge
