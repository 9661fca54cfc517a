#pragma once

#include <string_view>

#include "graph/builder.hpp"
#include "quantize/quantized_model.hpp"

namespace imf::graph {

/// `member` is its name in a zip. With `any_past_shape`, an empty past may have any heads and d_kv.
/// It reads no weights.
Graph build_graph(std::string_view member, QuantizedModel& model, bool any_past_shape);

}  // namespace imf::graph
