#include "endpoints/model/response_store.hpp"

#include "base/error.hpp"
#include "base/json_shape.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/model/codecs/codec.hpp"

#include <memory>
#include <utility>

namespace wfcore {
namespace {

constexpr std::string_view own_conversation_prefix = "conv_wfcore";

const json::value& member_of(const json::object& body, const char* key) {
  static const json::value none;
  return body.contains(key) ? body.at(key) : none;
}

std::string conversation_id(const json::value& conversation) {
  return conversation.is_string() ? std::string(conversation.get_string())
                                  : text_at(conversation, "id");
}

/// Parses stored texts, up to the size of one request in all.
class StoredTextParser {
public:
  json::value parse(const std::string& text) {
    bytes_ += text.size();
    values_ += shape_of(text).values;
    if (bytes_ > HttpServer::max_request_bytes || values_ > HttpServer::max_request_values) {
      throw Error::bad_input("input: the stored history is larger than a request may be");
    }
    return parse_json(text);
  }

private:
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
};

} // namespace

void ResponseStore::expand(json::object& body) const {
  const std::lock_guard lock(mutex_);
  StoredTextParser parser;
  json::array items;
  const bool stores = member_of(body, "store") != false;
  const json::value& previous = member_of(body, "previous_response_id");
  if (const std::string* stored =
          find(previous.is_string()
                   ? "response " + std::string(previous.get_string())
                   : "conversation " + conversation_id(member_of(body, "conversation")))) {
    items = parser.parse(*stored).as_array();
    body.erase("previous_response_id");
  }
  json::value& input = body["input"];
  if (input.is_string()) {
    items.emplace_back(json::object{{"role", "user"}, {"content", input}});
  } else if (input.is_array()) {
    for (json::value& item : input.get_array()) {
      // Without its encrypted content, a reasoning item is no more than a reference.
      const bool refers =
          codec::is_item_reference(item) || (stores && field(item, "type") == "reasoning" &&
                                             text_at(item, "encrypted_content").empty());
      const std::string* stored = refers ? find("item " + text_at(item, "id")) : nullptr;
      items.push_back(stored != nullptr ? parser.parse(*stored) : std::move(item));
    }
  } else if (!input.is_null() || items.empty()) {
    return; // The codec refuses it.
  }
  input = std::move(items);
}

AnswerKeeper ResponseStore::keeper_for(const json::object& body) {
  const std::string conversation = conversation_id(member_of(body, "conversation"));
  if ((member_of(body, "store") == false && conversation.empty()) ||
      !member_of(body, "input").is_array()) {
    return {};
  }
  // Shared, since the request is copied, and dropped once it is stored.
  const auto input = std::make_shared<std::string>(dump(body.at("input")));
  return [this, conversation, input](const json::value& answer) {
    const std::lock_guard lock(mutex_);
    json::value history = try_parse_json(std::exchange(*input, "")).value_or(json::array());
    for (const json::value& item : array_at(answer, "output")) {
      put("item " + text_at(item, "id"), dump(item));
      history.as_array().push_back(item);
    }
    put("response " + text_at(answer, "id"), dump(history));
    if (!conversation.empty()) {
      put("conversation " + conversation, dump(history));
    }
  };
}

std::string ResponseStore::create_conversation(const json::array& items) {
  std::string id = codec::fresh_id(own_conversation_prefix);
  const std::lock_guard lock(mutex_);
  put("conversation " + id, dump(items));
  return id;
}

bool ResponseStore::uses_own_conversation(const json::value& body) {
  return conversation_id(field(body, "conversation")).starts_with(own_conversation_prefix);
}

const std::string* ResponseStore::find(const std::string& key) const {
  const auto entry = entries_.find(key);
  return entry == entries_.end() ? nullptr : &entry->second;
}

void ResponseStore::put(const std::string& key, std::string text) {
  const auto forget = [this](const std::string& old) {
    bytes_ -= old.size() + entries_.at(old).size();
    entries_.erase(old);
  };
  if (entries_.contains(key)) {
    forget(key);
    std::erase(keys_by_age_, key);
  }
  bytes_ += key.size() + text.size();
  entries_[key] = std::move(text);
  keys_by_age_.push_back(key);
  for (; bytes_ > max_bytes; keys_by_age_.pop_front()) {
    forget(keys_by_age_.front());
  }
}

} // namespace wfcore
