#pragma once

#include <httplib.h>

#include <functional>
#include <memory>
#include <stdexcept>

namespace wfcore {

/// A request that no handler may see. The connection ends after the answer.
struct HttpRefusal : std::runtime_error {
  HttpRefusal(int code, const std::string& message) : std::runtime_error(message), status(code) {}

  int status;
};

/// A server's side of HTTP/1.1 on a blocking socket, which it borrows. Boost.Beast reads and
/// writes the messages, because cpp-httplib's server cannot be handed a connection, and has no
/// settings that bound a head or turn off ranges and compression.
class HttpConnection {
public:
  static constexpr std::size_t max_head_bytes = 65536;

  explicit HttpConnection(int socket);
  ~HttpConnection();

  /// Reads up to the body. False if the client has gone. Throws HttpRefusal, and then leaves in
  /// `request` what is known of it.
  bool read_head(httplib::Request& request);
  /// Tells `charge`, which may throw, of all bytes that it takes. Throws HttpRefusal.
  void read_body(httplib::Request& request, const std::function<void(std::size_t)>& charge);

  /// The body is the response's own, or else what `provider` writes. Returns whether another
  /// request may follow.
  bool respond(const httplib::Response& response,
               const httplib::ContentProviderWithoutLength& provider, bool last);

private:
  struct Reader;

  int socket_;
  std::unique_ptr<Reader> reader_;
};

/// For a handler or a stream's provider: whether the client of this thread's request has hung up.
bool client_hung_up();
/// For a handler that leaves HTTP: that client's socket. It must shut the socket down in the end.
int client_socket();

/// False if the other end has gone.
bool send_all(int socket, std::string_view bytes);

} // namespace wfcore
