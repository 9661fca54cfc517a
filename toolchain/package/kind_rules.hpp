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
  std::string_view usage;        ///< For a README too. {0} is the zip's name.
  bool needs_readme = true;      ///< To be valid. A release always needs one.
  int newest_opset = 0;
  bool is_named_in_index = false;

  Score gated_score = Score::cer;
  /// How far the gated score may rise above the reference's, in points. If empty, the score may
  /// differ in either direction by the precision's limit.
  std::optional<double> rise_limit{};
  std::size_t window = 0;  ///< The gate splits longer text at white space. 0: it never splits.

  /// Returns the name of the difference in the parity record, such as "cer_delta".
  [[nodiscard]] std::string delta_name() const;
  [[nodiscard]] double delta_limit(Precision precision) const;
};

const KindRules& rules_of(const ModelKind& kind);

}  // namespace imf
