#include "card.hpp"

namespace a2a {
namespace {

using common::items_of;
using common::text_of;

std::string major_minor(const Json& version) {
  const std::string text = text_of(version);
  return text.substr(0, text.find('.', text.find('.') + 1));
}

bool is_old(const Json& card) {
  return card["supportedInterfaces"].is_null() && !card["url"].is_null();
}

/// Collects the names of fields that are absent, empty or of another type.
struct MissingFields {
  void texts(const Json& owner, const std::string& place, const wf::Strings& keys) {
    for (const std::string& key : keys) {
      note(!text_of(owner[key]).empty(), place + key);
    }
  }
  void lists(const Json& owner, const std::string& place, const wf::Strings& keys) {
    for (const std::string& key : keys) {
      note(lists_may_be_empty ? owner[key].is_array() : !items_of(owner[key]).empty(), place + key);
    }
  }
  void note(bool present, const std::string& name) {
    if (!present) {
      names.push_back(name);
    }
  }

  bool lists_may_be_empty;
  wf::Strings names{};
};

} // namespace

std::vector<Interface> interfaces_of(const Json& card) {
  std::vector<Interface> all;
  for (const Json& entry : items_of(card["supportedInterfaces"])) {
    all.push_back({text_of(entry["url"]), text_of(entry["protocolBinding"]),
                   major_minor(entry["protocolVersion"]), text_of(entry["tenant"])});
  }
  if (is_old(card)) {
    const Json& stated = card["protocolVersion"];
    const std::string version = stated.is_null() ? "0.3" : major_minor(stated);
    const Json& preferred = card["preferredTransport"];
    all.push_back(
        {text_of(card["url"]), preferred.is_null() ? "JSONRPC" : text_of(preferred), version});
    for (const Json& entry : items_of(card["additionalInterfaces"])) {
      all.push_back({text_of(entry["url"]), text_of(entry["transport"]), version});
    }
  }
  return all;
}

wf::Strings required_extensions(const Json& card) {
  wf::Strings uris;
  for (const Json& extension : items_of(card["capabilities"]["extensions"])) {
    if (common::is_true(extension["required"])) {
      uris.push_back(text_of(extension["uri"]));
    }
  }
  return uris;
}

wf::Strings missing_fields(const Json& card) {
  MissingFields missing{.lists_may_be_empty = is_old(card)};
  missing.texts(card, "", {"name", "description", "version"});
  missing.note(card["capabilities"].is_object(), "capabilities");
  missing.lists(card, "", {"defaultInputModes", "defaultOutputModes", "skills"});
  if (is_old(card)) {
    missing.texts(card, "", {"url", "protocolVersion"});
  } else {
    missing.lists(card, "", {"supportedInterfaces"});
  }
  int index = 0;
  for (const Json& entry : items_of(card["supportedInterfaces"])) {
    missing.texts(entry, "supportedInterfaces[" + std::to_string(index++) + "].",
                  {"url", "protocolBinding", "protocolVersion"});
  }
  index = 0;
  for (const Json& skill : items_of(card["skills"])) {
    const std::string place = "skills[" + std::to_string(index++) + "].";
    missing.texts(skill, place, {"id", "name", "description"});
    missing.lists(skill, place, {"tags"});
  }
  return missing.names;
}

} // namespace a2a
