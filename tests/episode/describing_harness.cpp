// A harness with a tool search that words each step as the hidden tool's description.

#include <wfcore/harness.hpp>

namespace {

class Describing : public wf::Harness {
public:
  static wf::Manifest manifest() { return {"describing", "1", "Says a tool's description"}; }

  wf::Launch launch(const wf::Turn& /*turn*/) const override { return {{"true"}}; }
  wf::Phrase search(const wf::HiddenTool& wanted) const override {
    return {"find: " + wanted.description};
  }
  wf::Phrase call(const wf::HiddenTool& found, const wf::Json& /*arguments*/) const override {
    return {"call: " + found.description};
  }
};

} // namespace

WF_PLUGIN(Describing)
