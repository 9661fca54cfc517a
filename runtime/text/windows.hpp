// Cutting long text into pieces that a model can take.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace imf {

enum class Cuts : std::uint8_t { at_sentences, at_words };

/// How many bytes a character counts for.
using Weigh = std::function<std::size_t(std::string_view character)>;

/// How many bytes of `text`, which is not empty, its first window takes. That is all of them if
/// they fit. Otherwise it is cut at the last sentence end within `limit` if `cuts` asks for that,
/// else at the last space, else between syllables, and else between characters.
std::size_t window_length(std::string_view text, std::size_t limit, Cuts cuts,
                          const Weigh& weigh = &std::string_view::size);

struct Window {
  std::string_view text;       ///< Goes through the model.
  std::string_view separator;  ///< The white space after it, which is copied as it is.
};

/// Joined, the windows are `text` again.
std::vector<Window> split_windows(std::string_view text, std::size_t limit,
                                  Cuts cuts = Cuts::at_sentences);

/// Where the syllable that starts at `at` ends, as far as spelling shows that.
std::size_t syllable_end(std::string_view text, std::size_t at);
/// Whether the character separates words: any white space except the no-break spaces.
bool parts_words(char32_t point);
/// Whether it holds nothing but white space.
bool is_blank(std::string_view text);

}  // namespace imf
