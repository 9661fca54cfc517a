// How each front end spells the options that a message names. This header is not installed.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "imf/common.hpp"

namespace imf {

/// An option that a message names between backticks, as in `max_len` or `head=untied`.
struct NamedOption {
  std::string name;
  std::string value;  ///< Empty if none is suggested, and "true" or "false" for a switch.
};

/// Rewrites each option that the message names with `spell`, for a front end with its own spelling.
IMF_API std::string spell_options(std::string_view message,
                                  const std::function<std::string(const NamedOption&)>& spell);

}  // namespace imf
