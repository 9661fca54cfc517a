// Text in any script quotes names and acronyms in Latin letters, as in "новый iPhone". A model of
// that script would garble them, so they are copied even if its zip does not name its scripts.
#pragma once

#include <string_view>

#include "text/markup.hpp"

namespace imf {

/// Whether `text` has Latin words between `at` and `end`, and at least as many in other scripts.
/// `markup` is at `at`, and the words inside it do not count.
bool quotes_latin(std::string_view text, std::size_t at, std::size_t end, Markup markup);

/// Returns the end of the Latin word that starts at `at`, or `at` if none starts there. A single
/// letter inside a word of another script does not count, since it may stand for a letter that the
/// keyboard lacks.
std::size_t latin_word_end(std::string_view text, std::size_t at);

}  // namespace imf
