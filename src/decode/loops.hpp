#pragma once

#include <string_view>

namespace imf {

/// Whether much of the end of `text` is one piece, over and over.
bool repeats_itself(std::string_view text);

}  // namespace imf
