#pragma once

#include <string_view>

#include "graph/builder.hpp"
#include "quantize/quantized_model.hpp"

namespace imf::graph {

/// `member` is the graph's name in a zip. With `any_past_shape`, an empty past (KV cache) may have
/// any heads and d_kv. No weights are read.
Graph build_graph(std::string_view member, QuantizedModel& model, bool any_past_shape);

}  // namespace imf::graph
