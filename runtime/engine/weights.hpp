// A T5's weights, packed for the kernels.
#pragma once

#include <optional>
#include <vector>

#include "engine/recognize.hpp"
#include "kernels/kernels.hpp"

namespace imf::native {

/// One gain for each input of a matrix, padded with zeros.
using Gains = std::vector<float>;

/// Turns the encoder's output into keys or values.
struct SourceProjection {
  Gains gains;  ///< Empty unless the matrix is quantized.
  Matrix matrix;
};

struct SelfAttentionWeights {
  Gains norm;
  Matrix qkv, o;
  std::vector<float> bias;  ///< [heads, distances], as a BiasTable. Empty: as the layer before.
};

struct CrossAttentionWeights {
  Gains norm;
  Matrix q, o;
  SourceProjection k, v;
};

struct FeedForwardWeights {
  Gains norm;
  Matrix activated, down;
  std::optional<Matrix> up;
};

struct LayerWeights {
  SelfAttentionWeights self;
  std::optional<CrossAttentionWeights> cross;
  FeedForwardWeights feed_forward;
};

struct StackWeights {
  std::vector<float> embedding;  ///< [vocab, d_model]
  std::vector<LayerWeights> layers;
  Gains final_norm;
  Arena memory;
};

struct Weights {
  Config config;
  bool has_compact_cache;
  StackWeights encoder, decoder;
  Matrix head;
  std::vector<float> plane_embedding{}, head_bias{};  ///< Only a classifier has these.

  /// The size of the matrices and the embeddings.
  [[nodiscard]] std::size_t bytes() const {
    return encoder.memory.taken() + decoder.memory.taken() +
           sizeof(float) * (encoder.embedding.size() + decoder.embedding.size());
  }
};

enum class Stack : std::uint8_t { encoder, decoder };

/// Packs each weight as it streams by. The result has only that stack, and the output head if the
/// head follows that stack. `name` is for errors.
Weights load_stack(const ProtoMessage& graph, const std::string& name, const KnownModel& model,
                   Stack stack, const Kernels& kernels);

}  // namespace imf::native
