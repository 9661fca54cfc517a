// One graph of a zip: its nodes in memory, and its weights inflated into a scratch file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/scratch.hpp"
#include "package/initializers.hpp"
#include "support/errors.hpp"

namespace imf {

/// An fp32 tensor of a graph, as one of its nodes sees it.
struct GraphTensor {
  std::string name;
  std::vector<std::int64_t> shape;
  const ScratchFile* file = nullptr;
  std::uint64_t offset = 0;
  bool is_stored_transposed = false;

  [[nodiscard]] std::int64_t count() const;
  /// Of a matrix.
  [[nodiscard]] GraphTensor transposed() const;
  [[nodiscard]] std::vector<float> read() const;
};

class GraphContents {
 public:
  /// Checks the graph's digest.
  GraphContents(const Package& package, const char* member, Meter& meter);
  GraphContents(const GraphContents&) = delete;
  GraphContents& operator=(const GraphContents&) = delete;

  [[nodiscard]] const GraphRecord& record() const { return record_; }
  /// Constants aside. Each has at least one input and one output.
  [[nodiscard]] const std::vector<GraphNode>& nodes() const { return nodes_; }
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
    refuse(name_, "is not a T5 that imf knows: {}; export its checkpoint instead",
           fmt::format(reason, std::forward<Args>(args)...));
  }

 private:
  void add(const Initializer& tensor, bool is_multiplied);

  std::string name_;
  ScratchFile file_;
  GraphRecord record_;
  std::vector<GraphNode> nodes_;
  std::map<std::string, std::size_t> producers_;
  std::map<std::string, GraphTensor> tensors_;
  std::map<std::string, double> numbers_;
};

}  // namespace imf
