// Comparing a zip's answer for a row with the reference's.
#pragma once

#include "gate/greedy_rows.hpp"

namespace imf {

/// `rescaling` undoes the factor by which the zip's exporter may have shrunk its logits.
Finding compare(const Answer& answer, const GreedyRow& row, double rescaling);
/// Does the work of `compare` for one position's logits.
void add_position(Finding& finding, std::span<const float> expected, std::span<const float> actual,
                  double rescaling);

}  // namespace imf
