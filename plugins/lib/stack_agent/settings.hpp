#pragma once

#include "stack_agent/wrapped_program.hpp"

namespace stack_agent {

/// The settings that say which of a stack's agents runs, and with what around it.
class Settings {
public:
  /// The manifest's: `own`, and then those that this class reads.
  static wf::Object manifest(wf::Object own);

  /// `known` is the program that the agent starts, as far as the plugin knows. Throws
  /// Error::bad_setting.
  Settings(wf::Json given, WrappedProgram known);

  const wf::Json& operator[](std::string_view key) const { return given_[key]; }
  /// As the settings amend it.
  const WrappedProgram& program() const { return program_; }

  /// The stack's package, with the user's folder and the wrapped program beside it.
  wf::Package package(const char* name, const char* interpreter) const;
  /// Those of the wrapped program, with these features.
  wf::Json constraints(wf::Strings features) const;
  wf::Phrase shell(const std::string& command) const;

  std::string model(const wf::Turn& turn) const;
  /// The user's folder as the sandbox sees it; empty if there is none.
  std::string folder(const wf::Turn& turn) const;
  /// `variables`, with the setting `env` over them.
  wf::StringMap env(const wf::Turn& turn, wf::StringMap variables) const;
  /// A setting that is a table. A value that is JSON is read as that, and any other is text.
  wf::Json options(const char* key, const wf::Turn& turn) const;

private:
  void amend_program();
  wf::StringMap placeholders(const wf::Turn& turn) const;

  wf::Json given_;
  WrappedProgram program_;
};

} // namespace stack_agent
