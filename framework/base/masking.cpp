#include "base/masking.hpp"

#include "base/secret_search.hpp"
#include "base/text.hpp"

#include <memory>
#include <mutex>

namespace wfcore {
namespace {

/// Never changes, so that it can be used without the lock.
struct SecretSnapshot {
  explicit SecretSnapshot(const KnownSecrets& known)
      : secrets(known.secrets), search(known.forms) {}

  std::vector<Secret> secrets;
  SecretSearch search;
};

struct SecretRegistry {
  std::mutex mutex;
  KnownSecrets known;
  std::shared_ptr<const SecretSnapshot> snapshot; ///< Null after a change.
};

SecretRegistry& secret_registry() {
  static SecretRegistry registry;
  return registry;
}

/// Null if there are no secrets.
std::shared_ptr<const SecretSnapshot> secret_snapshot() {
  SecretRegistry& registry = secret_registry();
  const std::lock_guard lock(registry.mutex);
  if (registry.snapshot == nullptr && !registry.known.secrets.empty()) {
    registry.snapshot = std::make_shared<const SecretSnapshot>(registry.known);
  }
  return registry.snapshot;
}

void mask_known_values(json::object& table, const std::vector<Secret>& secrets) {
  for (const Secret& secret : secrets) {
    // Inside a sandbox, "{home}" has become a path, and so is not found here.
    if (json::value* value = table.if_contains(secret.name);
        value != nullptr && !secret.value.empty() && *value == secret.value.c_str()) {
      *value = secret.label();
    }
  }
}

/// wfcore's own keys are of this kind, and a reader of the file relies on them.
bool is_plain_key(std::string_view key) {
  return key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos;
}

void mask_in_place(json::value& value, const SecretSnapshot& known) {
  if (const json::string* text = value.if_string()) {
    value = known.search.replaced(*text);
  } else if (json::array* items = value.if_array()) {
    for (json::value& item : *items) {
      mask_in_place(item, known);
    }
  } else if (json::object* members = value.if_object()) {
    json::object clean;
    for (auto& member : *members) {
      const std::string_view key = member.key();
      if (is_secret_table(key) && member.value().is_object()) {
        mask_known_values(member.value().get_object(), known.secrets);
      }
      mask_in_place(member.value(), known);
      clean[is_plain_key(key) ? std::string(key) : known.search.replaced(key)] =
          std::move(member.value());
    }
    value = std::move(clean);
  }
}

} // namespace

void add_secret(const Secret& secret) {
  SecretRegistry& registry = secret_registry();
  const std::lock_guard lock(registry.mutex);
  KnownSecrets& known = registry.known;
  if (std::ranges::any_of(known.secrets, [&](const Secret& other) {
        return other.name == secret.name && other.value == secret.value;
      })) {
    return;
  }
  known.secrets.push_back(secret);
  std::ranges::move(forms_of(secret), std::back_inserter(known.forms));
  registry.snapshot.reset();
}

void keep_readable(std::string_view text, bool even_credentials) {
  SecretRegistry& registry = secret_registry();
  const std::lock_guard lock(registry.mutex);
  std::vector<SecretForm>& forms = registry.known.forms;
  if (forms.empty()) {
    return;
  }
  const std::set<std::string> shown = SecretSearch(forms).found_whole_in(text);
  std::erase_if(forms, [&](const SecretForm& form) {
    return (even_credentials || !form.credential) && shown.contains(form.text);
  });
  registry.snapshot.reset();
}

bool any_secret_known() {
  return secret_snapshot() != nullptr;
}

KnownSecrets known_secrets() {
  SecretRegistry& registry = secret_registry();
  const std::lock_guard lock(registry.mutex);
  return registry.known;
}

void set_known_secrets(KnownSecrets known) {
  SecretRegistry& registry = secret_registry();
  const std::lock_guard lock(registry.mutex);
  registry.known = std::move(known);
  registry.snapshot.reset();
}

std::string masked(std::string_view text) {
  const auto known = secret_snapshot();
  return known ? known->search.replaced(text) : std::string(text);
}

std::string without_credentials(std::string_view text) {
  const auto known = secret_snapshot();
  const auto is_long_credential = [](const SecretForm& form) {
    return form.credential && !form.whole_word;
  };
  return known ? known->search.replaced(text, is_long_credential) : std::string(text);
}

json::value masked_json(json::value value) {
  if (const auto known = secret_snapshot()) {
    mask_in_place(value, *known);
  }
  return value;
}

std::string masked_document(std::string_view text) {
  const bool may_be_json = text.starts_with('{') || text.starts_with('[');
  const auto parsed = may_be_json && secret_snapshot() ? try_parse_json(text) : std::nullopt;
  if (!parsed) {
    return masked(text);
  }
  const json::value clean = masked_json(*parsed);
  if (clean == *parsed) {
    return std::string(text);
  }
  return contains(trim(text), "\n") ? dump_indented(clean)
                                    : dump(clean) + (text.ends_with('\n') ? "\n" : "");
}

void write_masked_file(const fs::path& path, std::string_view content) {
  // In a log that happens to be JSON, a secret may also be a number or a repeated key.
  write_file(path, path.extension() == ".json" ? masked_document(content) : masked(content));
}

bool is_secret_table(std::string_view name) {
  return name == "env" || name == "headers" || name == "variables";
}

} // namespace wfcore
