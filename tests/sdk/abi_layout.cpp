#include "abi_layout.h"

namespace {

/// Initialises any field that would fit into four bytes of padding.
struct Small {
  template <class Field>
    requires(sizeof(Field) <= 4)
  operator Field() const;
};

// These two structs end in padding. An older plugin's struct_size covers it, so WF_HAS_FIELD would
// take that plugin's garbage for a field that was put there.
template <class Exit>
constexpr bool uses_exit_padding = requires {
  Exit{{}, {}, {}, {}, Small{}};
};
template <class Command>
constexpr bool uses_command_padding =
    requires { Command{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, Small{}}; };

static_assert(!uses_exit_padding<wf_exit>, "the next field of wf_exit must be 8 bytes wide");
static_assert(!uses_command_padding<wf_command>,
              "the next field of wf_command must be 8 bytes wide");

} // namespace
