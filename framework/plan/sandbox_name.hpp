#pragma once

#include "domain/constraints.hpp"

#include <memory>

namespace wfcore {

/// Makes sandbox names that fit a provider's `name_max_length` and `name_pattern`.
class NameMaker {
public:
  /// Throws Error::bad_input if the pattern is no regular expression.
  explicit NameMaker(const Constraints& constraints);

  /// Like wf-k3x9q2mf7a1c where that fits. The same seed gives the same name. Nothing if no
  /// fitting name was found.
  std::optional<std::string> make(std::uint64_t seed, std::size_t length = usual_length) const;

  /// No name is longer, whatever a provider allows: each must also name a file of the journal.
  static constexpr std::size_t longest = 200;
  static constexpr std::size_t usual_length = 15;

private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
  std::size_t max_length_;
};

/// For a name that a provider chose itself. Throws Error::refused if it breaks the constraints.
void require_fitting_name(const std::string& name, const Constraints& constraints);

} // namespace wfcore
