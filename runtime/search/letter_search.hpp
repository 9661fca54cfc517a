// Greedy and beam search among the outputs that keep their source's letters.
#pragma once

#include "search/kept_letters.hpp"
#include "search/search.hpp"

namespace imf {

/// The sequence has not been fed, and `text` is at its start.
std::unique_ptr<Search> start_letter_greedy(const Engine& engine,
                                            std::unique_ptr<Sequence> sequence,
                                            const KeptLetters& text,
                                            std::optional<Drafter> drafter);
std::unique_ptr<Search> start_letter_beam(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                          const KeptLetters& text, int width);

}  // namespace imf
