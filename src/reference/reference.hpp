// A plain fp32 T5 on Eigen. It shares no maths with the graph builder, so it can catch its bugs:
// rows are never padded, keys and values are projected, and each bias is computed where it is used.
#pragma once

#include <Eigen/Core>
#include <map>
#include <vector>

#include "format/tokens.hpp"
#include "support/meter.hpp"
#include "t5/weight_source.hpp"

namespace imf {

class Reference {
 public:
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  struct KeysAndValues {
    Matrix keys, values;  ///< [positions, heads * d_kv], perhaps with spare rows.
  };

  /// One input, and what the decoder has been fed for it so far.
  struct Sequence {
    std::vector<KeysAndValues> source, fed;  ///< By decoder layer.
    Eigen::Index length = 0;                 ///< Lower it to rewind.
  };

  /// Loads every weight. The checkpoint must outlive this.
  Reference(const WeightSource& weights, int threads, const Progress& progress);

  /// Each input ends with the end token.
  [[nodiscard]] std::vector<Sequence> encode(const std::vector<Tokens>& inputs, Meter& meter) const;
  /// Feeds each sequence more tokens, and returns its [tokens, vocab] logits. As in an IMF
  /// runtime, whatever stands at position 0 means the start token.
  std::vector<Matrix> decode(const std::vector<Sequence*>& sequences,
                             const std::vector<Tokens>& tokens, Meter& meter) const;

 private:
  using Weight = Eigen::Map<const Matrix>;
  /// Where one sequence's rows are, among the stacked rows of all.
  struct Span {
    Eigen::Index start = 0, count = 0;
  };
  /// What the queries of one sequence look at.
  struct Attended {
    const float *keys = nullptr, *values = nullptr;
    Eigen::Index count = 0;
  };

  [[nodiscard]] Weight weight(const TensorSpec& spec) const;
  Matrix embed(const TensorSpec& table, const std::vector<Tokens>& rows,
               std::vector<Span>& spans) const;
  [[nodiscard]] Matrix norm(const Matrix& x, const TensorSpec& spec) const;
  [[nodiscard]] Matrix project(const Matrix& x, const TensorSpec& spec) const;
  [[nodiscard]] Matrix feed_forward(const Matrix& x, const FeedForwardLayout& layer) const;
  [[nodiscard]] Matrix attend(const Matrix& queries, const std::vector<Span>& spans,
                              const std::vector<Attended>& attended, const TensorSpec* bias,
                              bool causal) const;
  void add_bias(Matrix& scores, Eigen::Index first_query, const TensorSpec& table,
                Eigen::Index head, bool causal) const;
  void in_parallel(Eigen::Index count, Eigen::Index work,
                   const std::function<void(Eigen::Index)>& task) const;

  const Config& config_;
  const Layout& layout_;
  int threads_;
  std::map<std::string, std::vector<float>> weights_;
};

}  // namespace imf
