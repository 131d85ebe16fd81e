#include "agent.hpp"

#include <wfcore/driven_harness.hpp>

#include <sys/socket.h>
#include <unistd.h>

namespace {

/// Its protocol is the prompt and a NUL, answered by one byte: the agent's exit status.
class Driven : public PythonAgent<wf::DrivenHarness> {
public:
  using PythonAgent::PythonAgent;
  static wf::Manifest manifest() { return {"v1-driven", "0.1.0", "The same loop, driven"}; }

  ~Driven() override {
    if (socket_ >= 0) {
      ::close(socket_);
    }
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    wf::Launch launch = PythonAgent::launch(turn);
    const char* loop = R"(while read -rd ''; do printf %s "$REPLY" | "$@" >&2; printf $?; done)";
    launch.argv.insert(launch.argv.begin(), {"bash", "-c", loop, "bash"});
    launch.input.clear();
    launch.drive = "stdio";
    return launch;
  }

  wf::Driven drive(const wf::DrivenTurn& turn) override {
    if (socket_ < 0) {
      socket_ = turn.agent.stdio();
    }
    char status = 0;
    if (::send(socket_, turn.prompt.c_str(), turn.prompt.size() + 1, MSG_NOSIGNAL) < 0 ||
        ::read(socket_, &status, 1) != 1 || status != '0' || !turn.agent.model_asked()) {
      throw wf::Error::refused("the agent did not end its turn well");
    }
    return {};
  }

private:
  int socket_ = -1;
};

} // namespace

WF_PLUGIN(Driven)
