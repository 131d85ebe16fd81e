#include "sandbox/guest/program/gate.hpp"

#include <arpa/inet.h>

namespace wfcore {

std::optional<NameQuery> NameQuery::parse(std::string_view message) {
  using namespace std::string_view_literals;
  constexpr std::size_t header_bytes = 12;
  constexpr std::size_t longest_label = 63;
  if (message.size() < header_bytes || (message[2] & 0xf8) != 0 ||
      message.substr(4, 2) != "\0\1"sv) {
    return std::nullopt;
  }
  NameQuery query;
  std::size_t at = header_bytes;
  while (at < message.size() && message[at] != 0) {
    const std::size_t size = static_cast<unsigned char>(message[at]);
    if (size > longest_label) {
      return std::nullopt;
    }
    query.name.append(at == header_bytes ? "" : ".").append(message.substr(at + 1, size));
    at += size + 1;
  }
  if (at + 5 > message.size()) {
    return std::nullopt;
  }
  query.wants_address = message.substr(at + 1, 4) == "\0\1\0\1"sv;
  query.head = message.substr(0, at + 5);
  return query;
}

std::string NameQuery::answer(const std::vector<std::string>& addresses) const {
  using namespace std::string_view_literals;
  constexpr std::size_t most_records = 8; // so that the answer fits a datagram of 512 bytes
  const std::size_t count = wants_address ? std::min(addresses.size(), most_records) : 0;
  std::string message = head;
  message.replace(2, 10, "\x81\x80\0\1\0\0\0\0\0\0"sv);
  message[3] = addresses.empty() ? '\x83' : '\x80';
  message[7] = static_cast<char>(count);
  for (std::size_t index = 0; index < count; ++index) {
    std::array<char, 4> address{};
    ::inet_pton(AF_INET, addresses[index].c_str(), address.data());
    // The question's name, type A, class IN, a second to live, and four bytes.
    message.append("\xc0\x0c\0\1\0\1\0\0\0\1\0\4"sv).append(address.data(), address.size());
  }
  return message;
}

} // namespace wfcore
