#include "engine/pass.hpp"

#include <algorithm>

namespace imf::native {
namespace {

Rows keep_only(std::span<const std::size_t> wanted, const Rows& x) {
  for (std::size_t row = 0; row < wanted.size(); ++row) {
    if (wanted[row] != row) std::copy_n(x[wanted[row]], x.width, x[row]);
  }
  return x.slice(0, wanted.size());
}

}  // namespace

Rows Pass::encode(const Tokens& tokens, std::span<const Span> spans) {
  const Rows x = stack(weights_.encoder, embed(weights_.encoder, tokens), spans, {});
  ops_.normalize(x, weights_.encoder.final_norm, config_.epsilon);
  return x;
}

void Pass::project_source(const Rows& encoded, std::span<const Span> sources) {
  const auto project = [&](const SourceProjection& projection, Buffer& memory) {
    return linear(ops_.prepare(encoded, {.gains = projection.gains}, projection.matrix),
                  projection.matrix, memory);
  };
  for (std::size_t depth = 0; const LayerWeights& layer : weights_.decoder.layers) {
    const Rows keys = project(layer.cross->k, workspace_.projected);
    const Rows values = project(layer.cross->v, workspace_.context);
    ops_.remember(sources, heads_of(depth++), keys, values);
  }
}

Rows Pass::decode(const Tokens& tokens, std::span<const Span> own, std::span<const Span> sources) {
  const Rows x = stack(weights_.decoder, embed(weights_.decoder, tokens), own, sources);
  return linear(normed(x, weights_.decoder.final_norm, weights_.head), weights_.head,
                workspace_.projected);
}

Rows Pass::classify(const Tokens& tokens, const Tokens& planes, std::span<const Span> spans,
                    std::span<const std::size_t> wanted) {
  const auto add = [](const float* values, const Rows& to, std::size_t row) {
    std::transform(values, values + to.width, to[row], to[row], std::plus());
  };
  Rows x = embed(weights_.encoder, tokens);
  for (std::size_t row = 0; row < x.count; ++row)
    add(&weights_.plane_embedding[planes[row] * x.width], x, row);
  x = stack(weights_.encoder, x, spans, {}, wanted);
  const Rows logits = linear(normed(x, weights_.encoder.final_norm, weights_.head), weights_.head,
                             workspace_.projected);
  for (std::size_t row = 0; row < x.count; ++row) add(weights_.head_bias.data(), logits, row);
  return logits;
}

Rows Pass::embed(const StackWeights& stack, const Tokens& tokens) {
  const Rows x(workspace_.stream, tokens.size(), config_.d_model);
  for (std::size_t row = 0; row < x.count; ++row) {
    std::fill(std::copy_n(&stack.embedding[tokens[row] * x.width], x.width, x[row]),
              x[row] + padded(x.width), 0.0F);
  }
  return x;
}

Rows Pass::stack(const StackWeights& stack, Rows x, std::span<const Span> own,
                 std::span<const Span> sources, std::span<const std::size_t> wanted) {
  const bool is_decoder = !sources.empty();
  std::span<const float> bias;
  for (std::size_t depth = 0; const LayerWeights& layer : stack.layers) {
    if (!layer.self.bias.empty()) bias = layer.self.bias;
    Heads heads = heads_of(is_decoder ? depth : 0);
    heads.is_causal = is_decoder;
    heads.bias = bias;
    heads.zero_distance = kPagePositions + config_.max_distance;
    self_attention(layer.self, x, own, heads);
    if (is_decoder) cross_attention(*layer.cross, x, sources, heads_of(depth));
    // After the last attention, no row reads another.
    if (++depth == stack.layers.size() && !wanted.empty()) x = keep_only(wanted, x);
    feed_forward(layer.feed_forward, x);
  }
  return x;
}

void Pass::self_attention(const SelfAttentionWeights& layer, const Rows& x,
                          std::span<const Span> spans, const Heads& heads) {
  const Rows qkv = linear(normed(x, layer.norm, layer.qkv), layer.qkv, workspace_.projected);
  ops_.remember(spans, heads, qkv.from_column(config_.d_inner()),
                qkv.from_column(2 * config_.d_inner()));
  add_context(qkv, spans, heads, layer.o, x);
}

void Pass::cross_attention(const CrossAttentionWeights& layer, const Rows& x,
                           std::span<const Span> sources, const Heads& heads) {
  const Rows queries = linear(normed(x, layer.norm, layer.q), layer.q, workspace_.projected);
  add_context(queries, sources, heads, layer.o, x);
}

void Pass::add_context(const Rows& queries, std::span<const Span> spans, const Heads& heads,
                       const Matrix& projection, const Rows& x) {
  const Rows context(workspace_.context, x.count, config_.d_inner());
  ops_.attend(spans, heads, queries, context);
  ops_.multiply_add(ops_.prepare_in_place(context, projection), projection, x);
}

void Pass::feed_forward(const FeedForwardWeights& layer, const Rows& x) {
  // The hidden rows are the widest. This many rows stay in the CPU cache, and are still enough to
  // amortize reading the weights.
  constexpr std::size_t kMostRows = 4 * kProductRows;
  const std::size_t together = divide_up(x.count, divide_up(x.count, kMostRows));
  for (std::size_t first = 0; first < x.count; first += together) {
    const Rows part = x.slice(first, std::min(together, x.count - first));
    const Rows hidden(workspace_.hidden, part.count, config_.d_ff);
    ops_.multiply_gated(normed(part, layer.norm, layer.activated), config_.activation,
                        layer.activated, layer.up ? &*layer.up : nullptr, hidden);
    ops_.multiply_add(ops_.prepare_in_place(hidden, layer.down), layer.down, part);
  }
}

Operand Pass::normed(const Rows& x, const Gains& norm, const Matrix& reader) {
  return ops_.prepare(x, {.gains = norm, .epsilon = config_.epsilon}, reader);
}

Rows Pass::linear(const Operand& x, const Matrix& matrix, Buffer& memory) {
  const Rows out(memory, x.rows, matrix.outputs);
  ops_.multiply(x, matrix, out);
  return out;
}

Heads Pass::heads_of(std::size_t layer) const {
  const std::size_t count = config_.num_heads;
  return {.first = layer * count, .count = count, .d_kv = static_cast<std::size_t>(config_.d_kv)};
}

}  // namespace imf::native
