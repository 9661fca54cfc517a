// A checkpoint in fp32, whose forward passes are recorded on a tape.
#pragma once

#include <map>

#include "calibrate/forcing.hpp"
#include "calibrate/tape.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

class TapedModel {
 public:
  /// Returns the watcher of a matmul or an embedding, by its name in `Moments`.
  using WatcherOf = std::function<Tape::Watcher(const std::string& name)>;

  TapedModel(const WeightSource& weights, WatcherOf watcher_of, const Progress& progress);

  /// Returns the logits of all rows in turn. They are valid while the tape lives, until the next
  /// call.
  Activations& logits(Tape& tape, std::span<const ForcedRow> rows);
  /// Returns the mean square of the weights of a matmul or an embedding.
  [[nodiscard]] double mean_square(const std::string& name) const;

 private:
  Activations& embed(Tape& tape, const TensorSpec& table, const Tokens& ids,
                     const Tokens& planes = {});
  /// The decoder is the stack with a `source`.
  Activations& stack(Tape& tape, const StackLayout& layout, Activations* x, Activations* source);
  Activations& linear(Tape& tape, Activations& x, const std::string& name,
                      Activations* residual = nullptr);

  const Config& config_;
  const Layout& layout_;
  WatcherOf watcher_of_;
  // By name.
  std::map<std::string, Dense> matrices_;
  std::map<std::string, std::vector<float>> vectors_;
  std::vector<TokenRange> inputs_, outputs_;
};

}  // namespace imf
