#pragma once

#include "protocol/web.hpp"

#include <wfcore/driven_harness.hpp>

namespace harbor_bridge {

/// What bridge.py needs to run one turn of an agent class.
struct Job {
  std::string agent; ///< Harbor's name for it, or module:Class.
  std::string model; ///< With its provider before it, as in "openai/gpt-5.4".
  std::string base_url{};
  std::string api_format{};        ///< Harbor's name for it. Empty leaves the choice to the class.
  wf::Json options = wf::Object{}; ///< Its keyword arguments.
  wf::StringMap env{};
  std::string folder{};    ///< The user's, for the front of Python's path.
  std::string last_keys{}; ///< For an agent that types into tmux; see terminus.hpp.
};

/// A harness whose program is bridge.py.
class Harness : public wf::DrivenHarness {
public:
  wf::Launch launch(const wf::Turn& turn) const override;
  wf::Driven drive(const wf::DrivenTurn& turn) final;

protected:
  virtual Job job(const wf::Turn& turn) const = 0;

private:
  std::unique_ptr<protocol::Socket> socket_;
  std::unique_ptr<protocol::Channel> lines_;
};

} // namespace harbor_bridge
