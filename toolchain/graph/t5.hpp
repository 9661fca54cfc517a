#pragma once

#include <string_view>

#include "graph/builder.hpp"
#include "quantize/survey.hpp"

namespace imf::graph {

struct GraphOptions {
  Precision precision = Precision::fp32;
  bool any_past_shape = false;  ///< An empty past may have any heads and d_kv.
};

/// `member` is its name in a zip. Reads no weights. The weights and the survey must outlive the
/// graph.
Graph build_graph(std::string_view member, const WeightSource& weights, const Survey& survey,
                  const GraphOptions& options);

}  // namespace imf::graph
