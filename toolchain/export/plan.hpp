// The graphs of one zip, sized before any weight is read.
#pragma once

#include <vector>

#include "graph/t5.hpp"
#include "imf/checkpoint.hpp"
#include "serial/zip_writer.hpp"

namespace imf {

struct GraphOptions {
  Precision precision = Precision::fp32;
  bool any_past_shape = false;  ///< An empty past may have any heads and d_kv.
  bool has_kv_graph = true;
  Rounding rounding{};
};

/// Whether the empty past (KV cache) that the TypeScript runtime feeds in a browser differs in
/// shape from the model's.
bool needs_any_past_shape(const WeightSource& weights);

/// Throws, before any weight is read, for a model that is plainly too large for a precision.
void refuse_oversized(const WeightSource& weights, const std::vector<Precision>& precisions);

/// Returns the graphs as zip members, each checked by ONNX's checker, followed by any list of
/// classes. Throws if a graph would exceed 2 GiB, naming the precisions that fit. The weights and
/// the survey must outlive the members.
std::vector<NewMember> graph_members(const WeightSource& weights, const Survey& survey,
                                     const GraphOptions& options);

}  // namespace imf
