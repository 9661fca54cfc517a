// A trace renames and transposes matrices, but names each node by the path of its module.
#include <algorithm>
#include <cmath>
#include <set>

#include "recover/graph_model.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

/// The weights that a node reads, if it is of a kind that reads a T5's.
std::optional<GraphTensor> weights_of(const GraphContents& graph, const GraphNode& node) {
  std::optional<GraphTensor> tensor;
  if (node.op == "MatMul") tensor = graph.tensor(node.inputs.back());
  if (node.op == "Gather" || node.op == "Mul") tensor = graph.tensor(node.inputs[0]);
  if (!tensor || tensor->shape.size() != (node.op == "Mul" ? 1 : 2)) return std::nullopt;
  return node.op == "MatMul" ? tensor->transposed() : *tensor;
}

/// Outside the blocks, each exporter has names of its own, but each operator has only one use.
std::string module_of(const GraphNode& node, const std::string& stack) {
  static const Pattern in_block(R"(/(block\.\d+/.*)/[^/]*$)");
  const std::vector<std::string_view> match = in_block.search(node.name);
  if (match.empty())
    return node.op == "MatMul" ? "lm_head"
                               : stack + (node.op == "Mul" ? ".final_layer_norm" : ".embed_tokens");
  std::string path(match[1]);
  std::ranges::replace(path, '/', '.');
  return stack + "." + path;
}

void collect_tensors(const GraphContents& graph, const std::string& stack, GraphTensors& tensors) {
  std::set<std::string> read;
  for (const GraphNode& node : graph.nodes()) {
    const std::optional<GraphTensor> tensor = weights_of(graph, node);
    if (!tensor || (node.op == "Mul" && tensor->count() == 1)) continue;
    tensors.emplace(module_of(node, stack) + ".weight", *tensor);
    read.insert(tensor->name);
  }
  for (const auto& [name, tensor] : graph.tensors()) {
    if (!read.contains(name) && (name.ends_with(".weight") || name.ends_with(".bias")))
      graph.disown("it has the weights {}, which no T5 has", excerpt(name));
  }
}

/// transformers divides the distance's logarithm by log(max_distance / exact).
std::int64_t max_distance_in(const GraphContents& encoder, std::int64_t num_buckets) {
  const std::int64_t exact = num_buckets / 4;
  for (const GraphNode& node : encoder.nodes()) {
    const GraphNode* dividend = encoder.producer(node.inputs[0]);
    if (node.op != "Div" || dividend == nullptr || dividend->op != "Log") continue;
    const double span = encoder.operand(&node).value_or(0);
    if (span > 0 && span < 20) return std::llround(static_cast<double>(exact) * std::exp(span));
  }
  encoder.disown("its position buckets are not logarithmic");
}

bool has_output_scale(const GraphContents& decoder, const GraphTensor& head, std::int64_t d_model) {
  double scale = 1;
  for (const GraphNode& node : decoder.nodes()) {
    const std::optional<GraphTensor> tensor = weights_of(decoder, node);
    const GraphNode* before = decoder.producer(node.inputs[0]);
    if (node.op == "MatMul" && tensor && tensor->name == head.name && before != nullptr &&
        before->op == "Mul")
      scale = decoder.operand(before).value_or(1);
  }
  if (scale != 1 && std::abs(scale * std::sqrt(d_model) - 1) > 1e-5)
    decoder.disown("it scales its output by {}, which is not d_model^-0.5", scale);
  return scale != 1;
}

/// The token whose embedding this is: looked up in the graph, or folded into a constant.
std::optional<int> token_of(const GraphContents& encoder, const std::string& value,
                            const GraphTensor& table) {
  if (const GraphNode* node = encoder.producer(value); node != nullptr && node->op == "Gather") {
    const std::optional<GraphTensor> source = encoder.tensor(node->inputs[0]);
    const std::optional<double> id = encoder.number(node->inputs.back());
    if (source && source->name == table.name && id && std::abs(*id) < INT32_MAX)
      return static_cast<int>(*id);
  }
  const std::optional<GraphTensor> folded = encoder.tensor(value);
  if (!folded || folded->count() != table.shape[1]) return std::nullopt;
  const std::vector<float> row = folded->read(), rows = table.read();
  for (int id = 0; id < table.shape[0]; ++id) {
    if (std::ranges::equal(row, std::span(rows).subspan(id * row.size(), row.size()))) return id;
  }
  encoder.disown("it puts a vector before the input that is no token's embedding");
}

std::vector<int> prefix_in(const GraphContents& encoder, const GraphTensor& table) {
  for (const GraphNode& node : encoder.nodes()) {
    const GraphNode* rest = encoder.producer(node.inputs.back());
    if (node.op != "Concat" || rest == nullptr || rest->op != "Gather" ||
        !weights_of(encoder, *rest))
      continue;
    if (const std::optional<int> id = token_of(encoder, node.inputs[0], table)) return {*id};
  }
  return {};
}

}  // namespace

GraphModel read_traced_model(const GraphPair& graphs) {
  GraphTensors tensors;
  collect_tensors(graphs.encoder, "encoder", tensors);
  collect_tensors(graphs.decoder, "decoder", tensors);
  GraphModel model{.config = config_of_graphs(graphs, tensors), .readers = {}};
  Config& config = model.config;
  config.max_distance = max_distance_in(graphs.encoder, config.num_buckets);
  config.prefix_ids = prefix_in(graphs.encoder, tensors.at("encoder.embed_tokens.weight"));
  require_exportable(graphs, config);

  const Layout layout(config);
  for (const TensorSpec& spec : layout.tensors) {
    model.readers[spec.name] = [tensor = require_tensor(graphs, tensors, spec.name, spec.shape)] {
      return tensor.read();
    };
  }
  for (const auto& [name, tensor] : tensors) {
    if (!model.readers.contains(name))
      graphs.holder(name).disown("it has the weights {}, which no T5 has", excerpt(name));
  }
  config.scaled_output =
      has_output_scale(graphs.decoder, tensors.at(layout.head.name), config.d_model);
  return model;
}

}  // namespace imf
