#pragma once

#include "base/secret_forms.hpp"

#include <functional>
#include <set>
#include <unordered_map>

namespace wfcore {

/// Finds the forms of secrets in text, both as it is and with its escapes undone.
class SecretSearch {
public:
  using Filter = std::function<bool(const SecretForm&)>;

  explicit SecretSearch(std::vector<SecretForm> forms);

  /// With a label for each form that is found. Finds that overlap share one label.
  std::string replaced(std::string_view text, const Filter& wanted = {}) const;

  /// The texts of the forms that occur in full.
  std::set<std::string> found_whole_in(std::string_view text) const;

private:
  /// A spelling of a form, or a part of one.
  struct Needle {
    std::string text;
    std::size_t form;
    bool whole;
  };
  struct Find {
    std::size_t begin;
    std::size_t end;
    std::size_t form;
    bool whole;
  };

  void add_needle(std::string text, std::size_t form, bool whole);
  std::vector<Find> finds_in(std::string_view text) const;
  void add_finds_at_cuts(std::string_view text, std::vector<Find>& finds) const;

  std::vector<SecretForm> forms_;
  std::unordered_map<std::uint32_t, std::vector<Needle>> by_first_bytes_;
};

} // namespace wfcore
