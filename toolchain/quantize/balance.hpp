// SmoothQuant without calibration data: per-channel scale moves between neighbouring weights. That
// changes no result in exact arithmetic, but lets a quantizer treat all channels alike.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "quantize/survey.hpp"

namespace imf {

/// An empty vector means all ones.
struct Rescaling {
  std::vector<float> row_factors;
  std::vector<float> column_factors;
  /// The graph multiplies its inputs by these where no earlier weight can make up for
  /// `column_factors`.
  std::vector<float> input_factors;

  /// `values` is [rows, columns].
  void apply(std::vector<float>& values, std::size_t columns) const;
};

/// By tensor name.
using Balance = std::map<std::string, Rescaling>;

Balance balance_channels(const Config& config, const Layout& layout, const Survey& survey);

}  // namespace imf
