// What each kind of model must meet to be valid and to pass the gate, and how its README
// describes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "archive/kind.hpp"
#include "imf/scores.hpp"

namespace imf {

struct KindRules {
  std::string_view description;  ///< For a README.
  std::string_view usage;        ///< The same. {0} is the zip's name.
  bool needs_readme = true;      ///< To be valid. A release always does.
  int newest_opset = 0;
  bool is_named_in_index = false;

  Score gated_score = Score::cer;
  /// How far that may rise above the reference's, in points. Empty: it may differ from it either
  /// way, by the precision's limit.
  std::optional<double> rise_limit{};
  std::size_t window = 0;  ///< The gate cuts longer text at white space. 0: it takes it whole.

  /// As the parity record names its figure, such as "cer_delta".
  [[nodiscard]] std::string delta_name() const;
  [[nodiscard]] double delta_limit(Precision precision) const;
};

const KindRules& rules_of(const ModelKind& kind);

}  // namespace imf
