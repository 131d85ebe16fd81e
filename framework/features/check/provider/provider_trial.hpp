#pragma once

#include "features/check/item.hpp"
#include "run/journal.hpp"
#include "sandbox/sandbox.hpp"

#include <list>
#include <mutex>

namespace wfcore {

/// What one item has of the provider under test. Every sandbox that it names is in the journal.
class ProviderTrial {
public:
  ProviderTrial(PluginConfig config, Constraints constraints);

  const PluginConfig& config() const { return config_; }
  const Instance& provider() const { return *provider_; }
  const wf_provider_api& api() const { return provider_->library().provider; }
  const Constraints& constraints() const { return constraints_; }
  bool has_feature(std::string_view feature) const;
  /// Skips the item unless the provider declares this.
  void require_feature(const std::string& feature) const;
  /// Skips the item if the provider declares one of these, which say what its `exec` lacks.
  void require_none_of(const Strings& features) const;
  void require_isolation() const;
  void require_room_for(std::size_t sandboxes) const;

  /// A sandbox that is named but not yet created. `request` needs no name or features.
  Sandbox& plan(SandboxRequest request = {}, std::size_t name_length = NameMaker::usual_length);
  /// Created, with its workspace, but without the guest helper.
  Sandbox& create(SandboxRequest request = {});
  /// With the guest helper. Its port answers "pong" to anything.
  Sandbox& connect(SandboxRequest request = {});

  /// The provider's own `exec`.
  Finished exec(const Sandbox& sandbox, const Command& command) const;
  /// `sh -c` by the provider's own `exec`, in the workspace.
  Finished shell(const Sandbox& sandbox, const std::string& script,
                 const Strings& arguments = {}) const;
  /// The same, but the item fails unless it succeeds. Returns its output.
  std::string must(const Sandbox& sandbox, const std::string& script,
                   const Strings& arguments = {}) const;
  /// Whether a command can run in it.
  bool answers(const Sandbox& sandbox) const;

  /// Calls an optional method on a sandbox; skips the item if the provider lacks it.
  json::value optional(const std::string& name, wf_method method, const Sandbox* sandbox) const;
  bool lists(const Sandbox& sandbox) const;
  void destroy(const Sandbox& sandbox) const;

  /// What the item reports with a pass.
  void observe(std::string measured) { observed_ = std::move(measured); }
  const std::string& observed() const { return observed_; }
  /// Runs an item. A failure's reason gets the status and error output of its last command.
  void run(void (*item)(ProviderTrial&));

  /// Of the latest sandbox.
  std::string diagnostics() const;
  /// Destroys every sandbox. Throws the first failure.
  void clean_up();

private:
  struct Named {
    JournalEntry entry;
    Sandbox sandbox;
    bool destroyed = false; ///< By the item itself.
  };

  void remove(Named& named) const;
  void note_command(std::string outcome) const;

  PluginConfig config_;
  Constraints constraints_;
  std::shared_ptr<const Instance> provider_;
  std::list<std::unique_ptr<Named>> sandboxes_;
  std::string observed_;
  mutable std::mutex mutex_;
  mutable std::string last_command_;
};

using ProviderItem = Item<ProviderTrial>;
using ProviderItems = std::vector<ProviderItem>;

ProviderItems lifecycle_items();
ProviderItems exec_items();
ProviderItems link_items();
ProviderItems file_items();
ProviderItems declaration_items();
ProviderItems isolation_items();
ProviderItems host_file_items();

/// How long a call must last to count as long: $WFCORE_LONG_CALL_SECONDS, or 15.
std::size_t long_call_seconds();

/// Fails the item, saying where the two first differ.
void expect_same(std::string_view what, std::string_view got, std::string_view wanted,
                 const std::string& fix = {});

/// The same, but white space at the ends does not count: that is one item's concern.
void expect_text(std::string_view what, std::string_view got, std::string_view wanted);

/// Every byte value, in no simple order.
std::string noise(std::size_t size);

} // namespace wfcore
