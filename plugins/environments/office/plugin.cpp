#include "tasks.hpp"

namespace office {
namespace {

class OfficeEpisode : public wf::Episode {
public:
  OfficeEpisode(wf::Task task, wf::Sandbox sandbox) : task_(std::move(task)), sandbox_(sandbox) {}

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override {
    return call_tool(tool, arguments, sandbox_, changes_);
  }
  wf::Verdict verify(const wf::Array& /*calls*/) override { return verdict(task_, changes_); }

private:
  wf::Task task_;
  wf::Sandbox sandbox_;
  Changes changes_;
};

class Office : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {"office", WFCORE_VERSION, "File tasks over a drive, a mailbox and a licence console"};
  }

  wf::Catalog catalog() override { return {"office", tools(), tasks()}; }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return std::make_unique<OfficeEpisode>(task, sandbox);
  }
};

} // namespace
} // namespace office

WF_PLUGIN(office::Office)
