#include "recover/graph_model.hpp"

#include "base/json.hpp"
#include "checkpoint/config_file.hpp"

namespace imf {
namespace {

const GraphTensor& find_tensor(const GraphPair& graphs, const GraphTensors& tensors,
                               const std::string& name) {
  if (!tensors.contains(name)) graphs.holder(name).disown("no node reads weights for {}", name);
  return tensors.at(name);
}

Activation activation_in(const GraphContents& graph) {
  for (const auto& [op, activation] : {std::pair{"Relu", Activation::relu},
                                       {"Erf", Activation::gelu},
                                       {"Tanh", Activation::gelu_tanh},
                                       {"Sigmoid", Activation::silu}}) {
    if (graph.first(op) != nullptr) return activation;
  }
  graph.disown("its activation is none of relu, gelu, gelu_new and silu");
}

float epsilon_in(const GraphContents& graph) {
  const GraphNode* root = graph.first("Sqrt");
  const std::optional<double> epsilon =
      graph.operand(root == nullptr ? nullptr : graph.producer(root->inputs[0]));
  if (!epsilon) graph.disown("its norms have no epsilon under a square root");
  return static_cast<float>(*epsilon);
}

}  // namespace

GraphTensor require_tensor(const GraphPair& graphs, const GraphTensors& tensors,
                           const std::string& name, const std::vector<std::int64_t>& shape) {
  const GraphTensor& tensor = find_tensor(graphs, tensors, name);
  if (tensor.shape != shape)
    graphs.holder(name).disown("{} has the shape {}, not {}", name, tensor.shape, shape);
  return tensor;
}

Config config_of_graphs(const GraphPair& graphs, const GraphTensors& tensors) {
  const auto shape_of = [&](const std::string& module) {
    const std::vector<std::int64_t>& shape =
        find_tensor(graphs, tensors, "encoder." + module + ".weight").shape;
    if (shape.size() != 2) graphs.encoder.disown("{} is no matrix", module);
    return shape;
  };
  const auto depth_of = [&](std::string_view stack) {
    std::int64_t depth = 1;
    while (tensors.contains(fmt::format("{}.block.{}.layer.0.layer_norm.weight", stack, depth)))
      ++depth;
    return depth;
  };
  const std::string bias = "layer.0.SelfAttention.relative_attention_bias";
  Config config;
  if (tensors.contains("encoder.block.1." + bias + ".weight") ||
      tensors.contains("decoder.block.1." + bias + ".weight"))
    config.family = "umt5";
  config.vocab_size = shape_of("embed_tokens")[0];
  config.d_model = shape_of("embed_tokens")[1];
  config.d_ff = shape_of("block.0.layer.1.DenseReluDense.wo")[1];
  config.num_heads = shape_of("block.0." + bias)[1];
  config.num_buckets = shape_of("block.0." + bias)[0];
  config.d_kv = shape_of("block.0.layer.0.SelfAttention.o")[1] / config.num_heads;
  config.num_layers = depth_of("encoder");
  config.num_decoder_layers = graphs.is_plane ? 0 : depth_of("decoder");
  if (graphs.is_plane) config.num_classes = find_tensor(graphs, tensors, "head.weight").shape[0];
  config.gated = tensors.contains("encoder.block.0.layer.1.DenseReluDense.wi_1.weight");
  config.epsilon = epsilon_in(graphs.encoder);
  config.activation = activation_in(graphs.encoder);
  return config;
}

void require_exportable(const GraphPair& graphs, const Config& config) {
  try {
    Json json(to_json(config));
    if (graphs.is_plane) json.erase("num_decoder_layers");
    parse_config(json, "");
  } catch (const InputError& error) {
    graphs.encoder.disown("as a config, it is refused ({})", error.what());
  }
  if (!config_from_record(Json(to_json(config))))
    graphs.encoder.disown("it feeds itself an id outside its vocabulary");
}

}  // namespace imf
