#include "sandbox/guest/program/services.hpp"
#include "sandbox/guest/tcp.hpp"

namespace wfcore {
namespace {

std::string value_in(const std::string& lines, const std::string& name) {
  const std::size_t start = lines.find(name + "=");
  if (start == std::string::npos) {
    throw std::runtime_error("the access file lacks " + name);
  }
  const std::size_t value = start + name.size() + 1;
  return lines.substr(value, lines.find('\n', value) - value);
}

/// Prints the answer, and returns the exit status.
int post(const std::string& access_file, const std::string& path, const char* type,
         const std::string& body, bool show_status) {
  const Fd file(checked(::open(access_file.c_str(), O_RDONLY), access_file.c_str()));
  const std::string access = read_to_end(file.get());
  const std::string url = value_in(access, "APPS_URL");
  const Fd socket =
      connect_to("127.0.0.1", static_cast<int>(parse_count(url.substr(url.rfind(':') + 1))));
  write_all(socket.get(),
            "POST " + path +
                " HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nAuthorization: Bearer " +
                value_in(access, "APPS_TOKEN") + "\r\nContent-Type: " + type +
                "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
  const std::string response = read_to_end(socket.get());
  const std::size_t head_end = response.find("\r\n\r\n");
  if (head_end == std::string::npos) {
    throw std::runtime_error("the apps did not answer");
  }
  const std::string status = response.substr(response.find(' ') + 1, 3);
  const std::string text = response.substr(head_end + 4);
  if (status == "200") {
    return write_all(STDOUT_FILENO, text) ? 0 : 1;
  }
  write_all(STDERR_FILENO, (show_status ? "HTTP " + status + ": " : "") + text);
  return 1;
}

} // namespace

int call_app(const std::string& access_file, const std::vector<std::string>& words) {
  std::string body;
  for (const std::string& word : words) {
    body += word + '\0';
  }
  return post(access_file, "/cli", "application/octet-stream", body, false);
}

int post_json(const std::string& access_file, const std::vector<std::string>& words) {
  if (words.empty() || words.size() > 2 || !words[0].starts_with('/') ||
      words[0].find_first_of(" \r\n") != std::string::npos) {
    throw std::runtime_error("usage: post-json PATH [JSON]   (JSON may be - for standard input)");
  }
  const std::string body = words.size() < 2  ? "{}"
                           : words[1] == "-" ? read_to_end(STDIN_FILENO)
                                             : words[1];
  return post(access_file, words[0], "application/json", body, true);
}

} // namespace wfcore
