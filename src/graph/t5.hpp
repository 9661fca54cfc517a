#pragma once

#include <cstdint>

#include "graph/builder.hpp"
#include "t5/survey.hpp"

namespace imf::graph {

enum class Role : std::uint8_t { encoder, plain_decoder, kv_decoder };

struct GraphOptions {
  Precision precision = Precision::fp32;
  bool any_past_shape = false;  ///< An empty past may have any heads and d_kv.
};

/// Reads no weights. The weights and the survey must outlive the graph.
Graph build_graph(Role role, const WeightSource& weights, const Survey& survey,
                  const GraphOptions& options);

}  // namespace imf::graph
