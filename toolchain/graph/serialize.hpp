// A graph as the bytes of an ONNX file, produced one tensor at a time.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "graph/builder.hpp"

namespace imf::graph {

class GraphStream {
 public:
  explicit GraphStream(Graph graph);

  /// The size is known before any weight is read.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Runs ONNX's checker and shape inference on everything but the weights' values.
  void check() const;
  /// Returns the next piece, which is valid until the next call. The piece is empty at the end.
  std::string_view next();

 private:
  void queue_group(const WeightGroup& group);

  Graph graph_;
  std::uint64_t size_ = 0;
  std::size_t next_group_ = 0;
  std::deque<Blob> queue_;
  Blob current_;
};

}  // namespace imf::graph
