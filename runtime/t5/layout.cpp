#include "t5/layout.hpp"

#include <fmt/format.h>

namespace imf {

Layout::Layout(const Config& config) {
  encoder = add_stack(config, "encoder", config.num_layers);
  if (const std::int64_t classes = config.num_classes; classes > 0) {
    head = add("head", {classes, config.d_model});
    classifier = {.embedding = add("plane_emb", {classes + 1, config.d_model}),
                  .bias = tensors.emplace_back(TensorSpec{"head.bias", {classes}})};
    return;
  }
  decoder = add_stack(config, "decoder", config.num_decoder_layers);
  head = add("lm_head", {config.vocab_size, config.d_model});
}

TensorSpec Layout::add(std::string name, std::vector<std::int64_t> shape) {
  return tensors.emplace_back(std::move(name) + ".weight", std::move(shape));
}

AttentionLayout Layout::add_attention(const Config& config, const std::string& prefix,
                                      const char* kind) {
  const std::string module = prefix + kind;
  return {.norm = add(prefix + "layer_norm", {config.d_model}),
          .q = add(module + ".q", {config.d_inner(), config.d_model}),
          .k = add(module + ".k", {config.d_inner(), config.d_model}),
          .v = add(module + ".v", {config.d_inner(), config.d_model}),
          .o = add(module + ".o", {config.d_model, config.d_inner()})};
}

StackLayout Layout::add_stack(const Config& config, const std::string& stack, std::int64_t depth) {
  StackLayout layout;
  layout.embedding = add(stack + ".embed_tokens", {config.vocab_size, config.d_model});
  for (std::int64_t block = 0; block < depth; ++block) {
    const auto prefix = [&](int part) {
      return fmt::format("{}.block.{}.layer.{}.", stack, block, part);
    };
    LayerLayout& layer = layout.layers.emplace_back();
    layer.self = add_attention(config, prefix(0), "SelfAttention");
    if (block == 0 || config.has_bias_per_layer()) {
      layer.position_bias = add(prefix(0) + "SelfAttention.relative_attention_bias",
                                {config.num_buckets, config.num_heads});
    }
    if (stack == "decoder") layer.cross = add_attention(config, prefix(1), "EncDecAttention");

    const std::string last = prefix(layer.cross ? 2 : 1);
    const std::string dense = last + "DenseReluDense.";
    FeedForwardLayout& feed_forward = layer.feed_forward;
    feed_forward.norm = add(last + "layer_norm", {config.d_model});
    feed_forward.activated =
        add(dense + (config.gated ? "wi_0" : "wi"), {config.d_ff, config.d_model});
    if (config.gated) feed_forward.up = add(dense + "wi_1", {config.d_ff, config.d_model});
    feed_forward.down = add(dense + "wo", {config.d_model, config.d_ff});
  }
  layout.final_norm = add(stack + ".final_layer_norm", {config.d_model});
  return layout;
}

}  // namespace imf
