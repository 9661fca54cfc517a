// Looking things up in an unpacked graph.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "package/unpacked_graph.hpp"

namespace imf {

/// What turns stored integers into weights.
struct TensorScaling {
  std::vector<float> scales, zero_points;  ///< Equally many: one, or one for each row or column.
  bool is_by_row = false;
};

/// A tensor of a graph, as one of its nodes sees it.
struct GraphTensor {
  std::string name;
  std::vector<std::int64_t> shape;
  const UnpackedGraph* graph = nullptr;
  const UnpackedTensor* stored = nullptr;
  bool is_stored_transposed = false;
  std::optional<TensorScaling> scaling{};

  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] bool lacks_scale() const { return stored->has_integers() && !scaling; }
  /// The tensor must be a matrix.
  [[nodiscard]] GraphTensor transposed() const;
  [[nodiscard]] std::vector<float> read() const;
};

class GraphContents {
 public:
  /// The graph must outlive this object, and any tensor that it returns.
  explicit GraphContents(const UnpackedGraph& graph);

  [[nodiscard]] const GraphRecord& record() const { return graph_.record; }
  [[nodiscard]] const std::vector<GraphNode>& nodes() const { return graph_.nodes; }
  [[nodiscard]] const std::map<std::string, GraphTensor>& tensors() const { return tensors_; }
  /// Null if there is none.
  [[nodiscard]] const GraphNode* first(std::string_view op) const;
  /// The node that computes a value, past any that only round it or change its type.
  [[nodiscard]] const GraphNode* producer(const std::string& value) const;
  /// The first node that reads more of a node's output than its shape. `node` may be null.
  [[nodiscard]] const GraphNode* consumer(const GraphNode* node) const;

  /// Returns the constant behind a value, looking through the nodes that `producer` skips and any
  /// Transpose or Expand.
  [[nodiscard]] std::optional<GraphTensor> tensor(const std::string& value) const;
  /// Attaches to the integers the scale and the zero point that the named values hold. `zero_point`
  /// may be empty.
  [[nodiscard]] GraphTensor scaled(GraphTensor integers, const std::string& scale,
                                   const std::string& zero_point, bool is_by_row) const;
  /// As above, with the scale and the zero point of a DequantizeLinear node.
  [[nodiscard]] GraphTensor scaled(GraphTensor integers, const GraphNode& dequantize) const;
  /// The constant behind a value, if it is one number of any type.
  [[nodiscard]] std::optional<double> number(const std::string& value) const;
  /// The number that a node has as its second input, or else as its first.
  [[nodiscard]] std::optional<double> operand(const GraphNode* node) const;

  template <typename... Args>
  [[noreturn]] void disown(fmt::format_string<Args...> reason, Args&&... args) const {
    refuse(graph_.name, "is not a T5 that imf knows: {}; export its checkpoint instead",
           fmt::format(reason, std::forward<Args>(args)...));
  }

 private:
  /// The nodes that pass a value on unchanged but for its form, from the last to the first.
  [[nodiscard]] std::vector<const GraphNode*> detour_to(const std::string& value) const;
  [[nodiscard]] std::vector<float> stored_values(const std::string& value) const;

  const UnpackedGraph& graph_;
  std::map<std::string_view, const GraphNode*> producers_, consumers_;
  std::map<std::string, GraphTensor> tensors_;
};

}  // namespace imf
