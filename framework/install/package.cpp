// Reads a harness's package. Its words become installers' arguments, so each has a narrow grammar
// in which no option, URL, range or path can be written.

#include "install/runtime.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <regex>

namespace wfcore {
namespace {

constexpr std::size_t longest_word = 214; // npm's limit for a name

constexpr const char* npm_name = R"((@[A-Za-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*)";
constexpr const char* npm_version = R"(\d+\.\d+\.\d+(-[A-Za-z0-9][A-Za-z0-9.-]*)?)";
constexpr const char* pypi_name = R"([A-Za-z0-9]([\w.-]*[A-Za-z0-9])?)";
constexpr const char* pypi_version =
    R"((\d+!)?\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?)";
/// Both installers take a word with such an ending for a file.
constexpr const char* archive = R"(.*\.(tgz|tbz|txz|tlz|tar|tar\.\w+|zip|whl))";

bool matches(const std::string& word, const char* pattern) {
  return word.size() <= longest_word && std::regex_match(word, std::regex(pattern));
}

void require(bool holds, std::string_view part, const std::string& word, std::string_view wanted) {
  if (!holds) {
    throw Error::bad_setting(
        part == "version" ? "version" : "",
        fmt::format("the package's {} \"{}\" is not {}", part, excerpt(word), wanted));
  }
}

/// A name, PyPI extras, and an exact version or an upper bound.
bool is_requirement(const std::string& word, bool npm) {
  const std::string pattern =
      npm ? fmt::format(R"({}(@{}|@<\d+(\.\d+){{0,2}})?)", npm_name, npm_version)
          : fmt::format(R"({0}(\[{0}(,{0})*\])?((==|<){1})?)", pypi_name, pypi_version);
  const std::string name = word.substr(0, word.find_first_of("@[=<", 1));
  return matches(word, pattern.c_str()) && !matches(word, archive) && !matches(name, archive);
}

void check_folder_package(const Package& package) {
  require(package.with.empty() && package.programs.empty() && package.beside.empty(), "source",
          package.source, "npm or pypi, as `with`, `programs` and `beside` require");
  require(fs::path(package.name).is_absolute(), "name", package.name, "an absolute path");
  const fs::path program = fs::path(package.program).lexically_normal();
  require(program.empty() || (program.is_relative() && *program.begin() != ".."), "program",
          package.program, "a path inside its folder");
}

void check_registry_package(const Package& package) {
  const bool npm = package.source == "npm";
  require(matches(package.name, npm ? npm_name : pypi_name) && !matches(package.name, archive),
          "name", package.name, npm ? "the name of an npm package" : "the name of a PyPI project");
  require(package.version == "latest" ||
              (matches(package.version, npm ? npm_version : pypi_version) &&
               !matches(package.version, archive)),
          "version", package.version, "one exact version, such as \"1.2.3\", or \"latest\"");
  require(matches(package.program, R"(\w[\w.-]*)"), "program", package.program,
          "the name of a command");
  require(package.interpreter.empty() || matches(package.interpreter, R"(\d{1,4}(\.\d{1,4}){0,2})"),
          "interpreter", package.interpreter, "a version such as \"18\" or \"3.11\"");
  for (const std::string& extra : package.extras) {
    require(!npm && matches(extra, pypi_name), "extra", extra, "the name of a PyPI extra");
  }
  for (const std::string& other : package.with) {
    require(is_requirement(other, npm), "`with` item", other,
            npm ? R"(of the form "name", "name@1.2.3" or "name@<2")"
                : R"(of the form "name", "name[extra]", "name==1.2.3" or "name<2")");
  }
  for (const std::string& program : package.programs) {
    require(matches(program, "[a-z0-9][a-z0-9_-]*"), "system program", program,
            "the name of both a command and its conda-forge package");
  }
}

} // namespace

std::string Package::label() const {
  std::string words = name + (extras.empty() ? "" : "[" + join(extras, ",") + "]") +
                      (version.empty() ? "" : " " + version);
  for (const Package& other : beside) {
    words += other.source == "folder" ? "" : " with " + other.label();
  }
  return words;
}

void check_package(const Package& package) {
  require(has({"npm", "pypi", "folder"}, package.source), "source", package.source,
          "npm, pypi or folder");
  if (package.source == "folder") {
    check_folder_package(package);
  } else {
    check_registry_package(package);
  }
}

Package package_from_json(const json::value& description) {
  const auto word = [&description](std::string_view part) {
    const json::value& value = field(description, part);
    require(value.is_null() || value.is_string(), part, dump(value), "a string");
    return text_at(description, part);
  };
  const auto words = [&description](std::string_view part) {
    const json::value& value = field(description, part);
    Strings items = strings_at(description, part);
    require(value.is_null() || value == to_json(items), part, dump(value), "a list of strings");
    return items;
  };
  Package package{.source = word("source"),
                  .name = word("name"),
                  .version = word("version"),
                  .program = word("program"),
                  .interpreter = word("interpreter"),
                  .extras = words("extras"),
                  .with = words("with"),
                  .programs = words("programs")};
  for (const json::value& other : array_at(description, "beside")) {
    require(array_at(other, "beside").empty(), "`beside` item", text_at(other, "name"),
            "a package with nothing beside it");
    package.beside.push_back(package_from_json(other));
  }
  check_package(package);
  return package;
}

} // namespace wfcore
