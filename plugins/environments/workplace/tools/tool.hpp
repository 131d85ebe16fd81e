#pragma once

// What a tool is, and the checked arguments that it runs on.

#include "company.hpp"
#include "dates.hpp"

#include <wfcore/json.hpp>

namespace workplace {

/// The caller's mistake. A tool throws it before it writes, so a bad call changes nothing.
class BadCall : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct Parameter {
  enum Kind { required, optional, optional_integer };

  std::string name;
  std::string description;
  Kind kind = required;
};

/// A call's arguments, as text. Null and "" are the same as leaving one out, and 5 is the same as
/// "5", because harnesses turn each into the other.
class Arguments {
public:
  /// Throws BadCall unless `given` fits the parameters.
  Arguments(const std::vector<Parameter>& parameters, const wf::Json& given);

  /// Empty if it was left out.
  const std::string& operator[](const std::string& name) const;
  /// These two throw BadCall if the text is not of their type.
  std::size_t positive_integer(const std::string& name, std::size_t fallback) const;
  Period period(const std::string& first, const std::string& last) const;

private:
  wf::StringMap values_;
};

struct Tool {
  std::string action; ///< The tool's name after its app's.
  std::string description;
  std::vector<Parameter> parameters;
  wf::Json (*run)(Company& company, const Arguments& arguments);
};

struct App {
  std::string name;
  std::vector<Tool> tools;
};

App directory_app();
App email_app();
App calendar_app();
App analytics_app();
App projects_app();
App customers_app();

} // namespace workplace
