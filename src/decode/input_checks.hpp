// What a text and its options must be, before any work is done.
#pragma once

#include <string>
#include <string_view>

#include "imf/model.hpp"

namespace imf {

/// Throws UsageError.
void check_options(const TranslateOptions& options);
/// The text as the model gets it. Throws as `check_input` does.
std::string checked_input(std::string_view text, const TranslateOptions& options);

}  // namespace imf
