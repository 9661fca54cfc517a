#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

/// The Levenshtein distance in code points.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// That distance over the gold's length. For an empty gold: 0 if the prediction is empty, else 1.
double character_error_rate(std::string_view prediction, std::string_view gold);
/// The least rate among several right answers.
double character_error_rate(std::string_view prediction, const std::vector<std::string>& golds);

}  // namespace imf
