#include "python_bridge/message.hpp"

#include <cstdint>
#include <cstring>

namespace python_bridge {
namespace {

constexpr std::size_t most_descriptors = 4;
constexpr std::uint64_t largest_part = std::uint64_t{1} << 31;

/// A message's sizes, with room for its descriptors.
struct Envelope {
  std::array<std::uint64_t, 2> sizes{};
  iovec payload{sizes.data(), sizeof sizes};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> rights{};
  msghdr header{.msg_iov = &payload,
                .msg_iovlen = 1,
                .msg_control = rights.data(),
                .msg_controllen = rights.size()};
};

bool receive_part(const Fd& link, std::uint64_t size, std::string& part) {
  if (size > largest_part) {
    return false;
  }
  part.resize(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(link.get(), &part[done], size - done));
    if (count <= 0) {
      return false;
    }
    done += static_cast<std::size_t>(count);
  }
  return true;
}

} // namespace

bool send_message(const Fd& link, const wf::Json& head, std::string_view body,
                  const std::vector<int>& descriptors) {
  const std::string text = head.dump();
  const std::size_t bytes = descriptors.size() * sizeof(int);
  Envelope envelope;
  envelope.sizes = {text.size(), body.size()};
  if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights != nullptr && bytes != 0) {
    rights->cmsg_len = CMSG_LEN(bytes);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
  }
  envelope.header.msg_controllen = bytes != 0 ? CMSG_SPACE(bytes) : 0;
  return TEMP_FAILURE_RETRY(::sendmsg(link.get(), &envelope.header, MSG_NOSIGNAL)) > 0 &&
         wfcore::write_all(link.get(), text) && wfcore::write_all(link.get(), body);
}

std::optional<Message> receive_message(const Fd& link) {
  Envelope envelope;
  if (TEMP_FAILURE_RETRY(::recvmsg(link.get(), &envelope.header, MSG_CMSG_CLOEXEC | MSG_WAITALL)) !=
      static_cast<ssize_t>(sizeof envelope.sizes)) {
    return std::nullopt;
  }
  Message message;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    std::vector<int> given((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(given.data(), CMSG_DATA(rights), given.size() * sizeof(int));
    message.descriptors = std::vector<Fd>(given.begin(), given.end());
  }
  std::string head;
  if (!receive_part(link, envelope.sizes[0], head) ||
      !receive_part(link, envelope.sizes[1], message.body)) {
    return std::nullopt;
  }
  try {
    message.head = wf::parse_json(head);
  } catch (const wf::Error&) {
    return std::nullopt;
  }
  return message;
}

} // namespace python_bridge
