#pragma once

#include "domain/conversation.hpp"

#include <deque>
#include <mutex>

namespace wfcore {

/// What the Responses API remembers between requests: responses, conversations and items. It lets
/// wfcore see the whole history when a request holds only references to it. Thread-safe.
class ResponseStore {
public:
  /// Past this, the oldest entries are forgotten.
  static constexpr std::size_t max_bytes = std::size_t{32} << 20;

  /// Replaces each reference that the store knows by what it stands for. Throws Error::bad_input if
  /// the history is larger than a request may be.
  void expand(json::object& body) const;

  /// The function that stores the answer to an expanded request. Empty if it asks for no storing.
  AnswerKeeper keeper_for(const json::object& body);

  /// Returns its id.
  std::string create_conversation(const json::array& items);
  /// Whether the request names a conversation that only wfcore knows.
  static bool uses_own_conversation(const json::value& body);

private:
  /// Null if there is none. The mutex must be held.
  const std::string* find(const std::string& key) const;
  void put(const std::string& key, std::string text);

  mutable std::mutex mutex_;
  StringMap entries_; ///< As JSON text, whose size is known.
  std::deque<std::string> keys_by_age_;
  std::size_t bytes_ = 0;
};

} // namespace wfcore
