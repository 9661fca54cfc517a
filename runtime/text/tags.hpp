// The language tag that a line may start with.
#pragma once

#include "text/profile.hpp"

namespace imf {

/// The bytes of an added token at the start of `line`, with a space after it. 0: it has none.
std::size_t added_token_length(std::string_view line, const Profile& profile);
/// The same for a tag in CharsiuG2P's form, such as "<eng-us>: ".
std::size_t typed_tag_length(std::string_view line);

}  // namespace imf
