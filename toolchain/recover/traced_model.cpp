// A trace renames and transposes matrices, but names each node by the path of its module.
#include <algorithm>
#include <cmath>
#include <set>

#include "archive/names.hpp"
#include "recover/graph_model.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

bool is_product(const GraphNode& node) {
  return node.op == "MatMul" || node.op == "MatMulInteger" || node.op == "QLinearMatMul";
}

/// Dynamic quantization casts the sums, and multiplies them by the product of both scales.
std::string scale_after(const GraphContents& graph, const GraphNode& product) {
  const GraphNode* scaling = graph.consumer(graph.consumer(&product));
  const GraphNode* scales = scaling == nullptr ? nullptr : graph.producer(scaling->inputs.back());
  return scales == nullptr ? "" : scales->inputs.back();
}

/// Returns a matmul's weights in PyTorch's layout.
std::optional<GraphTensor> matrix_of(const GraphContents& graph, const GraphNode& product) {
  const bool is_static = product.op == "QLinearMatMul";
  std::optional<GraphTensor> matrix = graph.tensor(product.input(is_static ? 3 : 1));
  if (!matrix) return std::nullopt;
  if (matrix->lacks_scale()) {
    matrix = graph.scaled(*matrix, is_static ? product.input(4) : scale_after(graph, product),
                          product.input(is_static ? 5 : 3), /*is_by_row=*/false);
  }
  return matrix->transposed();
}

/// Dynamic quantization scales the rows that were looked up, perhaps after transposing them.
std::optional<GraphTensor> table_of(const GraphContents& graph, const GraphNode& lookup) {
  std::optional<GraphTensor> table = graph.tensor(lookup.inputs[0]);
  if (!table || !table->lacks_scale()) return table;
  const GraphNode* node = graph.consumer(&lookup);
  if (node != nullptr && node->op == "Transpose") node = graph.consumer(node);
  if (node == nullptr || node->op != "DequantizeLinear")
    graph.disown("{} has integers, but no scale", excerpt(table->name));
  return graph.scaled(*table, *node);
}

/// The weights that a node reads, if it is of a kind that reads a T5's.
std::optional<GraphTensor> weights_of(const GraphContents& graph, const GraphNode& node) {
  const bool reads_vector = node.op == "Mul" || node.op == "Add";
  std::optional<GraphTensor> tensor;
  if (is_product(node)) tensor = matrix_of(graph, node);
  if (node.op == "Gather") tensor = table_of(graph, node);
  if (reads_vector) tensor = graph.tensor(node.inputs[0]);
  if (!tensor || tensor->shape.size() != (reads_vector ? 1 : 2)) return std::nullopt;
  return reads_vector && tensor->count() == 1 ? std::nullopt : tensor;
}

/// Outside the blocks, each exporter has names of its own, but each operator has only one use.
std::string module_of(const GraphNode& node, const std::string& stack, bool is_plane) {
  static const Pattern in_block(R"(/(block\.\d+/.*)/[^/]*$)");
  if (const std::vector<std::string_view> match = in_block.search(node.name); !match.empty()) {
    std::string path(match[1]);
    std::ranges::replace(path, '/', '.');
    return stack + "." + path;
  }
  if (node.op == "Mul") return stack + ".final_layer_norm";
  if (node.op != "Gather") return is_plane ? "head" : "lm_head";
  return node.inputs.back() == kPlanesInput ? "plane_emb" : stack + ".embed_tokens";
}

void collect_tensors(const GraphPair& graphs, const std::string& stack, GraphTensors& tensors) {
  const GraphContents& graph = graphs.holder(stack + ".");
  std::set<std::string> read;
  for (const GraphNode& node : graph.nodes()) {
    const std::optional<GraphTensor> tensor = weights_of(graph, node);
    if (!tensor) continue;
    tensors.emplace(
        module_of(node, stack, graphs.is_plane) + (node.op == "Add" ? ".bias" : ".weight"),
        *tensor);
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
    const GraphNode* before = decoder.producer(node.inputs[0]);
    if (!is_product(node) || before == nullptr || before->op != "Mul") continue;
    const std::optional<GraphTensor> tensor = weights_of(decoder, node);
    if (tensor && tensor->name == head.name) scale = decoder.operand(before).value_or(1);
  }
  // An fp16 graph has the factor to only 11 bits.
  if (scale != 1 && std::abs(scale * std::sqrt(d_model) - 1) > 1e-3)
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
  collect_tensors(graphs, "encoder", tensors);
  if (!graphs.is_plane) collect_tensors(graphs, "decoder", tensors);
  GraphModel model{.config = config_of_graphs(graphs, tensors), .readers = {}};
  Config& config = model.config;
  config.max_distance = max_distance_in(graphs.encoder, config.num_buckets);
  if (!graphs.is_plane)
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
      !graphs.is_plane &&
      has_output_scale(graphs.decoder, tensors.at(layout.head.name), config.d_model);
  return model;
}

}  // namespace imf
