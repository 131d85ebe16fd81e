#include "run/journal.hpp"

#include "base/cipher.hpp"
#include "base/random.hpp"
#include "run/secret_settings.hpp"
#include "sandbox/provider_calls.hpp"
#include "worker/worker.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

namespace wfcore {
namespace {

constexpr const char* extension = ".json";
constexpr const char* partial_extension = ".partial";

fs::path journal_dir() {
  return state_dir() / "journal";
}

bool still_linked(const Fd& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 && status.st_nlink > 0;
}

fs::path journal_key_file() {
  return state_dir() / "journal.key";
}

std::string own_host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

/// The content of an entry's file.
struct StoredEntry {
  std::string name{};
  PluginConfig provider{}; ///< Without its secret settings.
  /// Those, encrypted. A digest would not do: `sweep` needs them to reach the provider.
  std::optional<std::string> secrets{};
  std::string host{}; ///< Machines that share a home share the journal. wfcore 0.1 stored none.
};
BOOST_DESCRIBE_STRUCT(StoredEntry, (), (name, provider, secrets, host))

std::string entry_text(const PluginConfig& provider, const std::string& name) {
  StoredEntry entry{.name = name, .provider = provider, .host = own_host_name()};
  json::object secrets;
  for (const std::string& key : provider.secret_settings) {
    secrets[key] = field(provider.settings, key);
    entry.provider.settings.erase(key);
  }
  if (!secrets.empty()) {
    entry.secrets = encrypted(dump(secrets), journal_key_file());
  }
  return dump(encode(entry));
}

StoredEntry read_entry(const fs::path& file) {
  auto entry = decode<StoredEntry>(parse_json(read_file(file)));
  if (entry.secrets) {
    const json::value secrets = parse_json(decrypted(*entry.secrets, journal_key_file()));
    entry.provider.settings.insert(secrets.as_object().begin(), secrets.as_object().end());
  }
  // The provider may quote them when it fails.
  json::object schema;
  for (const std::string& key : entry.provider.secret_settings) {
    schema[key] = {{"type", "secret"}};
  }
  note_secrets(entry.provider.settings, schema);
  return entry;
}

} // namespace

std::optional<JournalEntry> JournalEntry::record(const PluginConfig& provider,
                                                 const std::string& name) {
  const fs::path folder = journal_dir();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  // Whole and locked before it has its name, so that `sweep` never meets a live entry unlocked.
  const fs::path partial = folder / (random_hex(16) + partial_extension);
  const fs::path file = folder / (name + extension);
  Fd lock(::open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const bool recorded = lock && ::flock(lock.get(), LOCK_SH) == 0 &&
                        write_all(lock.get(), entry_text(provider, name)) &&
                        ::link(partial.c_str(), file.c_str()) == 0;
  const int cause = errno;
  ::unlink(partial.c_str());
  if (recorded) {
    return JournalEntry(file, std::move(lock), provider, name);
  }
  if (cause == EEXIST || (cause == ENOENT && lock)) { // The second, if `sweep` took the partial.
    return std::nullopt;
  }
  throw Error::broken(
      system_failure("cannot write the journal in " + folder.string(), cause).what(),
      "set WFCORE_STATE to a folder that you can write");
}

void JournalEntry::erase() const {
  ::unlink(file_.c_str());
}

void JournalEntry::destroy_and_erase() const {
  run_worker(DestroyJob{provider_, name_}, {.interrupt_grace = std::nullopt}).value();
  erase();
}

bool JournalEntry::reclaim(const fs::path& file) {
  Fd lock(::open(file.c_str(), O_RDWR | O_CLOEXEC));
  if (!lock && errno != ENOENT) {
    throw system_failure(file.string());
  }
  if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return false;
  }
  if (lock && still_linked(lock)) {
    const StoredEntry stored = read_entry(file);
    if (!stored.host.empty() && stored.host != own_host_name()) {
      // That ends a sandbox in a cluster. One on the other machine cannot be seen from here.
      run_worker(DestroyJob{stored.provider, stored.name}, {.interrupt_grace = std::nullopt})
          .value();
      throw Error::broken(fmt::format(
          "it was made on {}: run wfcore sweep there, or delete its entry if that machine is gone",
          stored.host));
    }
    JournalEntry(file, std::move(lock), stored.provider, stored.name).destroy_and_erase();
  }
  return true;
}

std::size_t JournalEntry::sweep(const std::function<void(const Swept&)>& report) {
  std::size_t live = 0;
  std::error_code ignored;
  for (const auto& found : fs::directory_iterator(journal_dir(), ignored)) {
    const fs::path& file = found.path();
    if (file.extension() == partial_extension) {
      ::unlink(file.c_str()); // It has no sandbox yet, and a live run takes another name.
    }
    if (file.extension() != extension) {
      continue;
    }
    try {
      if (reclaim(file)) {
        report({file.stem(), ""});
      } else {
        ++live;
      }
    } catch (const Error& error) {
      report({file.stem(), fmt::format("{} (its entry is {})", error.what(), file.string())});
    }
  }
  return live;
}

JournalEntry record_fresh_name(const PluginConfig& provider, const Constraints& constraints,
                               std::size_t length) {
  constexpr int tries = 1000;
  const NameMaker names(constraints);
  for (int attempt = 0; attempt < tries; ++attempt) {
    const auto name = names.make(random_number(), length);
    if (auto entry = name ? JournalEntry::record(provider, *name) : std::nullopt) {
      return std::move(*entry);
    }
  }
  throw Error::broken("every sandbox name that the provider takes is in use",
                      "run wfcore sweep, or lower --jobs");
}

Fd hold_journal_entry(const fs::path& file) {
  Fd lock(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 || !still_linked(lock)) {
    throw Error::broken("the sandbox's journal entry was swept before the episode began");
  }
  return lock;
}

} // namespace wfcore
