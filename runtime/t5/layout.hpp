// The one table of a T5's tensors: transformers' names, and their shapes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "t5/config.hpp"

namespace imf {

/// A matrix is [outputs, inputs], as PyTorch stores it. A vector has one row.
struct TensorSpec {
  std::string name;
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::int64_t rows() const { return shape.size() == 2 ? shape[0] : 1; }
  [[nodiscard]] std::int64_t columns() const { return shape.back(); }
  [[nodiscard]] std::int64_t count() const { return rows() * columns(); }
};

struct AttentionLayout {
  TensorSpec norm, q, k, v, o;
};

struct FeedForwardLayout {
  TensorSpec norm;
  TensorSpec activated;          ///< wi, or wi_0 when gated.
  std::optional<TensorSpec> up;  ///< wi_1.
  TensorSpec down;
};

struct LayerLayout {
  AttentionLayout self;
  std::optional<TensorSpec> position_bias;  ///< [buckets, heads]. Absent: as the layer before.
  std::optional<AttentionLayout> cross;
  FeedForwardLayout feed_forward;
};

struct StackLayout {
  TensorSpec embedding;
  std::vector<LayerLayout> layers;
  TensorSpec final_norm;
};

struct ClassifierLayout {
  TensorSpec embedding;  ///< [classes + 1, d_model]. The last row is MASK.
  TensorSpec bias;       ///< The output head's bias.
};

/// Each stack's embedding and the head are tensors of their own here, however they are stored.
struct Layout {
  StackLayout encoder, decoder;
  std::optional<ClassifierLayout> classifier;  ///< If set, the decoder is empty.
  TensorSpec head;
  std::vector<TensorSpec> tensors;  ///< All of the above, in a fixed order.

  explicit Layout(const Config& config);

 private:
  TensorSpec add(std::string name, std::vector<std::int64_t> shape);
  AttentionLayout add_attention(const Config& config, const std::string& prefix, const char* kind);
  StackLayout add_stack(const Config& config, const std::string& stack, std::int64_t depth);
};

}  // namespace imf
