#include "recover/graph_contents.hpp"

#include <algorithm>
#include <numeric>

#include "base/cpu.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

constexpr std::size_t kLongestDetour = 16;

bool only_converts(const GraphNode& node) {
  return node.op == "Identity" || node.op == "Cast" || node.op == "QuantizeLinear" ||
         node.op == "DynamicQuantizeLinear" || node.op == "DequantizeLinear";
}

bool passes_constant_on(const GraphNode& node) {
  return only_converts(node) || node.op == "Transpose" || node.op == "Expand";
}

const GraphNode* node_at(const std::map<std::string_view, const GraphNode*>& nodes,
                         const std::string& value) {
  const auto found = nodes.find(value);
  return found == nodes.end() ? nullptr : found->second;
}

std::vector<float> read_unscaled(const GraphTensor& tensor) {
  std::vector<float> values(tensor.count());
  if (!tensor.is_stored_transposed) {
    tensor.graph->read(*tensor.stored, 0, values);
    return values;
  }
  const std::size_t rows = tensor.shape[1], columns = tensor.shape[0];
  std::vector<float> strip;
  for (std::size_t top = 0; top < rows; top += kTransposedRows) {
    strip.resize(std::min(kTransposedRows, rows - top) * columns);
    tensor.graph->read(*tensor.stored, top * columns, strip);
    vectorized([&] {
      transpose_strip(strip.data(), strip.size() / columns, columns, values.data() + top, rows);
    });
  }
  return values;
}

}  // namespace

std::int64_t GraphTensor::count() const {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

GraphTensor GraphTensor::transposed() const {
  GraphTensor other = *this;
  std::ranges::reverse(other.shape);
  other.is_stored_transposed = shape.size() == 2 && !is_stored_transposed;
  if (other.scaling) other.scaling->is_by_row = !other.scaling->is_by_row;
  return other;
}

std::vector<float> GraphTensor::read() const {
  std::vector<float> values = read_unscaled(*this);
  if (!scaling) return values;
  const auto& [scales, zero_points, is_by_row] = *scaling;
  const std::size_t run = scales.size() == 1 ? values.size()
                          : is_by_row        ? values.size() / scales.size()
                                             : 1;
  for (std::size_t start = 0; start < values.size(); start += run) {
    const std::size_t channel = start / run % scales.size();
    for (float& value : std::span(values).subspan(start, run))
      value = (value - zero_points[channel]) * scales[channel];
  }
  return values;
}

GraphContents::GraphContents(const UnpackedGraph& graph) : graph_(graph) {
  for (const GraphNode& node : graph.nodes) {
    producers_[node.outputs[0]] = &node;
    if (node.op != "Shape") consumers_.emplace(node.inputs[0], &node);
  }
  for (const auto& [name, tensor] : graph.tensors)
    tensors_[name] = {.name = name, .shape = tensor.shape, .graph = &graph, .stored = &tensor};
}

const GraphNode* GraphContents::first(std::string_view op) const {
  const auto found = std::ranges::find(nodes(), op, &GraphNode::op);
  return found == nodes().end() ? nullptr : &*found;
}

const GraphNode* GraphContents::producer(const std::string& value) const {
  const GraphNode* node = node_at(producers_, value);
  for (std::size_t step = 0; step < kLongestDetour && node != nullptr && only_converts(*node);
       ++step)
    node = node_at(producers_, node->inputs[0]);
  return node;
}

const GraphNode* GraphContents::consumer(const GraphNode* node) const {
  return node == nullptr ? nullptr : node_at(consumers_, node->outputs[0]);
}

std::vector<const GraphNode*> GraphContents::detour_to(const std::string& value) const {
  std::vector<const GraphNode*> detour;
  for (const GraphNode* node = node_at(producers_, value);
       node != nullptr && passes_constant_on(*node) && detour.size() < kLongestDetour;
       node = node_at(producers_, node->inputs[0]))
    detour.push_back(node);
  return detour;
}

std::optional<GraphTensor> GraphContents::tensor(const std::string& value) const {
  std::vector<const GraphNode*> detour = detour_to(value);
  const auto found = tensors_.find(detour.empty() ? value : detour.back()->inputs[0]);
  if (found == tensors_.end()) return std::nullopt;
  GraphTensor tensor = found->second;
  for (; !detour.empty(); detour.pop_back()) {
    const GraphNode& node = *detour.back();
    if (node.op == "Transpose") tensor = tensor.transposed();
    if (node.op == "DequantizeLinear" && tensor.lacks_scale()) tensor = scaled(tensor, node);
  }
  return tensor;
}

std::vector<float> GraphContents::stored_values(const std::string& value) const {
  return tensors_.contains(value) ? tensors_.at(value).read() : std::vector<float>();
}

GraphTensor GraphContents::scaled(GraphTensor integers, const std::string& scale,
                                  const std::string& zero_point, bool is_by_row) const {
  TensorScaling scaling{stored_values(scale), stored_values(zero_point), is_by_row};
  if (zero_point.empty()) scaling.zero_points.resize(scaling.scales.size());
  const std::vector<std::int64_t>& shape = integers.shape;
  const std::int64_t count = std::ssize(scaling.scales);
  const bool fits =
      count == 1 || (!shape.empty() && count == (is_by_row ? shape[0] : shape.back()));
  if (!fits || std::ssize(scaling.zero_points) != count) {
    disown("{} has the shape {}, but {} scales and {} zero points", excerpt(integers.name), shape,
           count, scaling.zero_points.size());
  }
  integers.scaling = std::move(scaling);
  return integers;
}

GraphTensor GraphContents::scaled(GraphTensor integers, const GraphNode& dequantize) const {
  return scaled(std::move(integers), dequantize.input(1), dequantize.input(2),
                dequantize.axis == 0);
}

std::optional<double> GraphContents::number(const std::string& value) const {
  if (const std::optional<GraphTensor> one = tensor(value); one && one->count() == 1)
    return one->read()[0];
  const std::vector<const GraphNode*> detour = detour_to(value);
  const auto found = graph_.integers.find(detour.empty() ? value : detour.back()->inputs[0]);
  return found == graph_.integers.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> GraphContents::operand(const GraphNode* node) const {
  if (node == nullptr) return std::nullopt;
  const std::optional<double> last = number(node->inputs.back());
  return last ? last : number(node->inputs[0]);
}

}  // namespace imf
