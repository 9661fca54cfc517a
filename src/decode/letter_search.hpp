// Greedy and beam search among the outputs that keep their source's letters.
#pragma once

#include <string_view>

#include "decode/search.hpp"

namespace imf {

/// The sequence has not been fed, and `source` outlives the search.
std::unique_ptr<Search> start_letter_greedy(const Engine& engine,
                                            std::unique_ptr<Sequence> sequence,
                                            std::string_view source,
                                            std::optional<Drafter> drafter);
std::unique_ptr<Search> start_letter_beam(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                          std::string_view source, int width);

}  // namespace imf
