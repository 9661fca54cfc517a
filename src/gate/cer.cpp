#include "gate/cer.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "support/text.hpp"

namespace imf {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const std::u32string across = code_points(b);
  std::vector<std::size_t> costs(across.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char32_t point : code_points(a)) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t substituted = diagonal + (point == across[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({substituted, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

double character_error_rate(std::string_view prediction, std::string_view gold) {
  if (gold.empty()) return prediction.empty() ? 0 : 1;
  return static_cast<double>(edit_distance(prediction, gold)) /
         static_cast<double>(code_points(gold).size());
}

double character_error_rate(std::string_view prediction, const std::vector<std::string>& golds) {
  double least = std::numeric_limits<double>::infinity();
  for (const std::string& gold : golds)
    least = std::min(least, character_error_rate(prediction, gold));
  return least;
}

}  // namespace imf
