#include "agent.hpp"

namespace {

class Plain : public PythonAgent<wf::Harness> {
public:
  using PythonAgent::PythonAgent;
  static wf::Manifest manifest() { return {"v1-harness", "0.1.0", "A small agent loop"}; }
};

} // namespace

WF_PLUGIN(Plain)
