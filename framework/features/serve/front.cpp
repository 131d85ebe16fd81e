#include "features/serve/front.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "sandbox/guest/tcp.hpp"

#include <charconv>

namespace wfcore {
namespace {

constexpr ServerOptions many_conversations{
    .max_connections = 4096, .max_bytes_under_way = std::size_t{512} << 20, .takes_prefixes = true};

std::pair<std::string, Listener> listen_as_asked(const std::string& address) {
  constexpr int highest_port = 65535;
  const std::size_t colon = std::min(address.rfind(':'), address.size());
  std::string host = address.substr(0, colon);
  host = host.empty() || host == "localhost" ? "127.0.0.1" : host;
  int port = 0;
  const char* end = address.data() + address.size();
  if (colon < address.size() &&
      (std::from_chars(address.data() + colon + 1, end, port).ptr != end || port < 0 ||
       port > highest_port)) {
    throw Error::bad_input(fmt::format(
        "--listen takes an IPv4 address, perhaps with a port, such as 127.0.0.1:8000, not '{}'",
        excerpt(address, 60)));
  }
  try {
    Listener listener = listen_on(host, port);
    return {fmt::format("http://{}:{}", host == "0.0.0.0" ? "127.0.0.1" : host, listener.port),
            std::move(listener)};
  } catch (const std::system_error& error) {
    throw Error::bad_input(fmt::format("--listen {}: {}", excerpt(address, 60), error.what()));
  }
}

ToolResult no_episode(const std::string& /*tool*/, const json::value& /*arguments*/,
                      const ClientChannel& /*client*/) {
  return {.text = "The call was not run: no model has made it.", .is_error = true};
}

} // namespace

Front::Front(const std::string& address, const EpisodeJob& offered, const TaskFinder& tasks,
             Switchboard::Opener open)
    : token_("wf-" + random_hex(32)),
      switchboard_(tasks, std::move(open), [this] { return tools_were_used_.load(); }),
      listing_("tools", offered.toolset, no_episode, listing_server_, offered.mcp),
      server_(token_, many_conversations) {
  models_.hand_over_to([this](auto&&... request) {
    last_request_ = Clock::now();
    switchboard_.answer(request...);
  });
  const std::string mcp_paths = "/mcp(?:/[^/]*)?";
  const auto list = [this](const httplib::Request& request, httplib::Response& response) {
    listing_server_.take_over(request, response);
  };
  server_.Get(mcp_paths, list);
  server_.Delete(mcp_paths, list);
  server_.Post(mcp_paths, [this](const httplib::Request& request, httplib::Response& response) {
    post_to_mcp(request, response);
  });
  auto [origin, listener] = listen_as_asked(address);
  origin_ = std::move(origin);
  acceptor_.emplace(std::move(listener.socket),
                    [this](Fd connection) { server_.serve(std::move(connection)); });
}

Front::~Front() {
  StackEnd ignored;
  close(0, ignored);
}

void Front::post_to_mcp(const httplib::Request& request, httplib::Response& response) {
  last_request_ = Clock::now();
  tools_were_used_ = true;
  const json::value message = try_parse_json(request.body).value_or(nullptr);
  const std::string method = text_at(message, "method");
  const json::value& params = field(message, "params");
  ServedEpisode* episode = nullptr;
  if (method == "tools/call" && field(params, "requestState").is_null()) {
    const json::value& arguments = field(params, "arguments");
    episode = switchboard_.take_call(text_at(params, "name"),
                                     arguments.is_null() ? json::object() : arguments);
    const std::lock_guard lock(mutex_);
    last_called_ = episode;
  } else if (message.is_object() && has({"", "tools/call", "notifications/cancelled"}, method)) {
    const std::lock_guard lock(mutex_); // It answers or cancels something that a call began.
    episode = last_called_;
  }
  if (episode != nullptr) {
    episode->take_over(request, response);
  } else {
    listing_server_.take_over(request, response);
  }
}

StringMap Front::addresses() const {
  return {{"model_url", origin_ + "/v1"},
          {"model_origin", origin_},
          {"mcp_url", origin_ + "/mcp"},
          {"token", token_},
          {"model_url_with_token", origin_ + "/" + token_ + "/v1"},
          {"mcp_url_with_token", origin_ + "/" + token_ + "/mcp"}};
}

void Front::close(std::size_t tasks, StackEnd& end) {
  acceptor_.reset();
  switchboard_.close();
  listing_.close();
  for (std::size_t task = 0; task < tasks; ++task) {
    for (ServedEpisode* episode : switchboard_.episodes_of(task)) {
      episode->conclude(tools_were_used_);
    }
  }
  server_.close();
  Observations listed;
  listing_.report(listed);
  end.mcp = listed.mcp;
  end.refused_requests = server_.refusals();
  switchboard_.report(end);
}

} // namespace wfcore
