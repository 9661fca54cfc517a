// Looking things up in an unpacked graph.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "package/unpacked_graph.hpp"

namespace imf {

/// An fp32 tensor of a graph, as one of its nodes sees it.
struct GraphTensor {
  std::string name;
  std::vector<std::int64_t> shape;
  const UnpackedGraph* graph = nullptr;
  const UnpackedTensor* stored = nullptr;
  bool is_stored_transposed = false;

  [[nodiscard]] std::int64_t count() const;
  /// Of a matrix.
  [[nodiscard]] GraphTensor transposed() const;
  [[nodiscard]] std::vector<float> read() const;
};

class GraphContents {
 public:
  /// The graph must outlive it, and any tensor that it gives.
  explicit GraphContents(const UnpackedGraph& graph);

  [[nodiscard]] const GraphRecord& record() const { return graph_.record; }
  [[nodiscard]] const std::vector<GraphNode>& nodes() const { return graph_.nodes; }
  [[nodiscard]] const std::map<std::string, GraphTensor>& tensors() const { return tensors_; }
  /// Null if there is none.
  [[nodiscard]] const GraphNode* first(std::string_view op) const;
  [[nodiscard]] const GraphNode* producer(const std::string& value) const;

  /// The constant behind a value, through any Identity, Transpose or Expand.
  [[nodiscard]] std::optional<GraphTensor> tensor(std::string value) const;
  /// The same, for one number of either type.
  [[nodiscard]] std::optional<double> number(std::string value) const;
  /// The number that a node has as its second input, or else as its first.
  [[nodiscard]] std::optional<double> operand(const GraphNode* node) const;

  template <typename... Args>
  [[noreturn]] void disown(fmt::format_string<Args...> reason, Args&&... args) const {
    refuse(graph_.name, "is not a T5 that imf knows: {}; export its checkpoint instead",
           fmt::format(reason, std::forward<Args>(args)...));
  }

 private:
  const UnpackedGraph& graph_;
  std::map<std::string_view, const GraphNode*> producers_;
  std::map<std::string, GraphTensor> tensors_;
};

}  // namespace imf
