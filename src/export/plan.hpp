// The three graphs of one zip, sized before any weight is read.
#pragma once

#include <vector>

#include "graph/t5.hpp"
#include "imf/checkpoint.hpp"
#include "support/zip_writer.hpp"

namespace imf {

/// The graphs as zip members, each passed by ONNX's checker. The weights and the survey must
/// outlive them.
std::vector<NewMember> graph_members(const WeightSource& weights, const Survey& survey,
                                     const graph::GraphOptions& options);

PlannedZip plan_zip(const WeightSource& weights, const Survey& survey, Precision precision);

/// Throws if a graph would pass 2 GiB, naming the precisions that fit.
void require_fit(const WeightSource& weights, const Survey& survey,
                 const std::vector<Precision>& precisions);

}  // namespace imf
