// Cutting long text into pieces that a model can take.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace imf {

struct Window {
  std::string_view text;       ///< Goes through the model.
  std::string_view separator;  ///< The white space after it, which is copied as it is.
};

enum class Cuts : std::uint8_t { at_sentences, at_words };

/// Joined, the windows are `text` again. Each is cut at the last sentence end within `limit` bytes
/// if `cuts` asks for that, else at the last space, else between characters. `limit` is at least 4.
std::vector<Window> split_windows(std::string_view text, std::size_t limit,
                                  Cuts cuts = Cuts::at_sentences);

/// Whether it holds nothing but white space.
bool is_blank(std::string_view text);

}  // namespace imf
