#pragma once

#include "common/lenient.hpp"
#include "peer.hpp"
#include "wire_log.hpp"

#include "described/program.hpp"

#include <functional>

namespace protocol {

using wf::Error;
using wf::Json;
using wf::Object;

/// An agent that the matrix describes: a program to start, or one that is deployed.
class Harness : public wf::DrivenHarness {
public:
  std::string probe() override;
  std::optional<wf::Package> package() const override { return program_.package(); }
  Json constraints() const override;
  wf::Launch launch(const wf::Turn& turn) const override;
  wf::Phrase shell(const std::string& command) const override { return program_.shell(command); }

  wf::Driven drive(const wf::DrivenTurn& turn) final;
  void check(const std::string& id, const wf::DrivenTurn& turn) final;

protected:
  /// The shared settings, and then `own`.
  static Object settings(const Object& own);

  /// `driven_by` is for Launch::drive.
  Harness(const wf::Config& config, const std::string& scheme, std::string driven_by);

  /// Returns the conversation's state.
  virtual std::string take_turn(const wf::DrivenTurn& turn) = 0;
  virtual void try_item(const std::string& id, const wf::DrivenTurn& turn) = 0;

  const Peer& peer() const { return peer_; }
  WireLog& log() { return log_; }

private:
  void logging_failure(const std::function<void()>& body);

  bool has_argv_;
  std::string driven_by_;
  Peer peer_;
  described::Program program_;
  WireLog log_;
};

/// Throws Error::bad_setting unless the setting is absent or one of `choices`.
void require_one_of(const Json& settings, const std::string& key, const wf::Strings& choices);

/// What an item throws to be skipped.
inline Error skipped(const std::string& reason, const std::string& fix) {
  return {WF_UNSUPPORTED, reason, fix};
}

/// An item of the protocol tier, tried through a `Client`.
template <class Client>
struct Item {
  wf::ProtocolCheck about;
  void (*run)(Client& client, const wf::DrivenTurn& turn);
};

template <class Client>
std::vector<wf::ProtocolCheck> checks_of(const std::vector<Item<Client>>& items) {
  std::vector<wf::ProtocolCheck> checks;
  checks.reserve(items.size());
  for (const Item<Client>& item : items) {
    checks.push_back(item.about);
  }
  return checks;
}

template <class Client>
const Item<Client>& find_item(const std::vector<Item<Client>>& items, const std::string& id) {
  for (const Item<Client>& item : items) {
    if (item.about.id == id) {
      return item;
    }
  }
  throw Error::broken("there is no item " + id);
}

} // namespace protocol
