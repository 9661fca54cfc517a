#pragma once

#include <cstdint>

#include "checkpoint/survey.hpp"
#include "graph/builder.hpp"

namespace imf::graph {

enum class Role : std::uint8_t { encoder, plain_decoder, kv_decoder };

/// Reads no weights. The checkpoint and the survey must outlive the graph.
Graph build_graph(Role role, const Checkpoint& checkpoint, const Survey& survey,
                  Precision precision);

}  // namespace imf::graph
