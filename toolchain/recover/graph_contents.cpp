#include "recover/graph_contents.hpp"

#include <algorithm>
#include <numeric>

#include "base/cpu.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

constexpr int kLongestDetour = 8;

bool passes_constant_on(const GraphNode* node) {
  return node != nullptr &&
         (node->op == "Identity" || node->op == "Transpose" || node->op == "Expand");
}

}  // namespace

std::int64_t GraphTensor::count() const {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

GraphTensor GraphTensor::transposed() const {
  GraphTensor other = *this;
  std::ranges::reverse(other.shape);
  other.is_stored_transposed = shape.size() == 2 && !is_stored_transposed;
  return other;
}

std::vector<float> GraphTensor::read() const {
  std::vector<float> values(count());
  if (!is_stored_transposed) {
    graph->read(*stored, 0, values);
    return values;
  }
  const std::size_t rows = shape[1], columns = shape[0];
  std::vector<float> strip;
  for (std::size_t top = 0; top < rows; top += kTransposedRows) {
    strip.resize(std::min(kTransposedRows, rows - top) * columns);
    graph->read(*stored, top * columns, strip);
    vectorized([&] {
      transpose_strip(strip.data(), strip.size() / columns, columns, values.data() + top, rows);
    });
  }
  return values;
}

GraphContents::GraphContents(const UnpackedGraph& graph) : graph_(graph) {
  for (const GraphNode& node : graph.nodes) producers_[node.outputs[0]] = &node;
  for (const auto& [name, tensor] : graph.tensors)
    tensors_[name] = {.name = name, .shape = tensor.shape, .graph = &graph, .stored = &tensor};
}

const GraphNode* GraphContents::first(std::string_view op) const {
  const auto found = std::ranges::find(nodes(), op, &GraphNode::op);
  return found == nodes().end() ? nullptr : &*found;
}

const GraphNode* GraphContents::producer(const std::string& value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() ? nullptr : found->second;
}

std::optional<GraphTensor> GraphContents::tensor(std::string value) const {
  bool is_turned = false;
  for (int step = 0; step < kLongestDetour && passes_constant_on(producer(value)); ++step) {
    is_turned ^= producer(value)->op == "Transpose";
    value = producer(value)->inputs[0];
  }
  if (!tensors_.contains(value)) return std::nullopt;
  return is_turned ? tensors_.at(value).transposed() : tensors_.at(value);
}

std::optional<double> GraphContents::number(std::string value) const {
  for (int step = 0; step < kLongestDetour && passes_constant_on(producer(value)); ++step)
    value = producer(value)->inputs[0];
  return graph_.numbers.contains(value) ? std::optional(graph_.numbers.at(value)) : std::nullopt;
}

std::optional<double> GraphContents::operand(const GraphNode* node) const {
  if (node == nullptr) return std::nullopt;
  const std::optional<double> last = number(node->inputs.back());
  return last ? last : number(node->inputs[0]);
}

}  // namespace imf
