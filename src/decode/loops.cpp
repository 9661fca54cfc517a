#include "decode/loops.hpp"

#include <algorithm>

namespace imf {

bool repeats_itself(std::string_view text) {
  constexpr std::size_t kBytesLookedAt = 1024, kShortestLoop = 24;
  // A short piece may well come twice in good text, but a long one hardly does.
  constexpr std::size_t kLongPiece = 40;
  text.remove_prefix(text.size() - std::min(text.size(), kBytesLookedAt));
  for (std::size_t period = 1; 2 * period <= text.size(); ++period) {
    const std::size_t enough =
        std::max({kShortestLoop, text.size() / 4, period * (period < kLongPiece ? 3 : 2)});
    for (std::size_t at = period, run = period; at < text.size(); ++at) {
      run = text[at] == text[at - period] ? run + 1 : period;
      if (run >= enough) return true;
    }
  }
  return false;
}

}  // namespace imf
