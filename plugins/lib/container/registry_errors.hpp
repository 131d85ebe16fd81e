#pragma once

// Why an image could not be had. The runtimes give one exit status for every cause, so only their
// messages tell a missing image from a registry that could not be asked.

#include <wfcore/error.hpp>

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace container {

inline bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [text](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

/// Whether the message tells of a rate limit, a server's error or a network that failed.
inline bool tells_of_outage(std::string_view message) {
  return mentions(message, {"toomanyrequests",
                            "TOOMANYREQUESTS",
                            "Too Many Requests",
                            "Internal Server Error",
                            "Bad Gateway",
                            "Service Unavailable",
                            "Gateway Time",
                            "unexpected HTTP status",
                            "dial tcp",
                            "no such host",
                            "server misbehaving",
                            "Temporary failure",
                            "Could not resolve",
                            "i/o timeout",
                            "Client.Timeout",
                            "TLS handshake",
                            "x509: ",
                            "connection reset",
                            "etwork is unreachable",
                            "deadline exceeded",
                            "unexpected EOF",
                            "pull QPS exceeded",
                            "no space left on device"});
}

/// Whether the registry answered that it has no such image for this user, or the name is invalid.
inline bool tells_of_missing_image(std::string_view message) {
  return !tells_of_outage(message) &&
         mentions(message, {"manifest unknown", "name unknown", "not found", "denied",
                            "nauthorized", "authentication required", "invalid reference format",
                            "no matching manifest", "no image found", "no match for platform"});
}

/// An `error`: the same episode may pass once the registry answers.
inline wf::Error registry_outage(const std::string& message) {
  return wf::Error::broken(message, "run again when the registry and the network answer, log in "
                                    "to raise a rate limit, or load the image beforehand");
}

} // namespace container
