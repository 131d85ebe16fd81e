#pragma once

#include "event.hpp"

#include "protocol/harness.hpp"
#include "protocol/web.hpp"

namespace a2a {

/// What to use of all that the card offers.
struct Preference {
  std::string version;    ///< Empty is any.
  std::string binding;    ///< Empty is any.
  wf::Strings extensions; ///< The URIs of those to turn on.
};

/// An operation's name in each binding.
struct Operation {
  const char* name;
  const char* old_name;
  const char* rest_method;
  const char* rest_ending; ///< After the message's or the task's path.
};

inline constexpr Operation send_message{"SendMessage", "message/send", "POST", ":send"};
inline constexpr Operation stream_message{"SendStreamingMessage", "message/stream", "POST",
                                          ":stream"};
inline constexpr Operation get_task{"GetTask", "tasks/get", "GET", ""};
inline constexpr Operation cancel_task{"CancelTask", "tasks/cancel", "POST", ":cancel"};

struct Reply {
  int status = 0; ///< HTTP's.
  Json result;
  Json error; ///< Null on success.
};

/// The client's side of A2A, for one turn. Every request has a connection of its own.
class Client {
public:
  /// Fetches the card.
  Client(Preference preference, const protocol::Peer& peer, protocol::WireLog& log,
         const wf::DrivenTurn& turn);

  const Json& card() const { return card_; }
  bool streams() const { return common::is_true(card_["capabilities"]["streaming"]); }
  bool deployed() const { return peer_.deployed(); }
  /// The first that wfcore speaks and that the settings allow. Throws if there is none, or if the
  /// card requires an extension that the settings do not name.
  const Interface& interface();

  /// The parameters of a send. An empty `context` starts a conversation.
  Json message(const std::string& text, const std::string& context = {}, bool blocking = true);
  protocol::HttpRequest request(const Operation& operation, Json params);
  /// Hands a stream's replies to `listener` until it returns false, and returns the last.
  Reply perform(const protocol::HttpRequest& request,
                const std::function<bool(const Reply&)>& listener = {});

  /// These throw if the agent gives an error or something malformed.
  Event send(const Json& params);
  void stream(const Json& params, const std::function<bool(const Event&)>& listener);
  Event get(const std::string& task);
  Event event_in(const Operation& operation, const Reply& reply);

  /// Polls the task until it is settled, or `enough` returns true.
  Event poll(Event event, const std::function<bool()>& enough = {});
  /// Throws unless it is a message or a completed task.
  void require_success(const Event& event) const;

  std::string name_of(const Operation& operation);
  std::string shown(const Json& value) const { return log_.shown(value); }

private:
  protocol::HttpResponse exchange(const protocol::HttpRequest& request,
                                  const protocol::EventListener& listener);
  Reply reply_of(int status, const std::string& body, const Json& id);
  std::string target_of(const Interface& chosen) const;

  Preference preference_;
  const protocol::Peer& peer_;
  protocol::WireLog& log_;
  const wf::DrivenTurn& turn_;
  protocol::Clock::time_point deadline_;
  Json card_;
  std::optional<Interface> interface_;
  std::string target_;
  int last_id_ = 0;
};

} // namespace a2a
