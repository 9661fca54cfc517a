// What the reference says about a row, held against a zip's answer.
#pragma once

#include "gate/greedy_rows.hpp"

namespace imf {

/// `rescaling` undoes the factor by which the zip's exporter may have shrunk its logits.
Finding compare(const Answer& answer, const GreedyRow& row, double rescaling);
/// The part of that for one position's logits.
void add_position(Finding& finding, std::span<const float> expected, std::span<const float> actual,
                  double rescaling);

}  // namespace imf
