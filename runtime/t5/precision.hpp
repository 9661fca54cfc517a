// What the format says of each precision.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "imf/common.hpp"

namespace imf {

struct PrecisionTraits {
  std::string_view name;
  int bits = 0;  ///< The bits of its narrowest weights.
  /// The largest cer_delta that a release may have, in percentage points.
  double cer_delta_limit = 0;
  bool is_quantized = false;
  /// Whether ONNX Runtime gives a row the same logits alone as in a batch.
  bool batches_exactly = true;
};

/// From the most precise to the least.
inline constexpr std::array kPrecisions{Precision::fp32, Precision::fp16, Precision::int8,
                                        Precision::int4};

const PrecisionTraits& traits_of(Precision precision);
std::vector<std::string_view> precision_names();
std::optional<Precision> find_precision(std::string_view name);

}  // namespace imf
