#include "checkpoint/graph_contents.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "t5/transpose.hpp"

namespace imf {
namespace {

constexpr std::size_t kMostGraphParts = 200'000;
constexpr int kLongestDetour = 8;

bool passes_constant_on(const GraphNode* node) {
  return node != nullptr &&
         (node->op == "Identity" || node->op == "Transpose" || node->op == "Expand");
}

/// In floating point, since a product of a file's dimensions may overflow.
bool has_bytes_for_shape(const Initializer& tensor, std::size_t element_bytes) {
  return std::ranges::all_of(tensor.shape, [](std::int64_t size) { return size > 0; }) &&
         std::accumulate(tensor.shape.begin(), tensor.shape.end(),
                         static_cast<double>(element_bytes), [](double bytes, std::int64_t size) {
                           return bytes * static_cast<double>(size);
                         }) == static_cast<double>(tensor.bytes);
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
  file->read(offset, writable_bytes_of(values));
  return is_stored_transposed ? imf::transposed<float>(values, shape[1], shape[0])
                              : std::move(values);
}

GraphContents::GraphContents(const Package& package, const char* member, Meter& meter)
    : name_(package.zip().name() + ": " + member) {
  std::set<std::string> multiplied;
  const auto require_room = [&] {
    if (nodes_.size() + tensors_.size() + numbers_.size() > kMostGraphParts)
      disown("it has more than the limit of {} nodes and tensors", kMostGraphParts);
  };
  record_ = stream_graph(
      package, *package.zip().find(member), meter,
      [&](const Initializer& tensor) {
        require_room();
        add(tensor, multiplied.contains(tensor.name));
      },
      [&](GraphNode node) {
        require_room();
        if (node.inputs.empty() || node.outputs.empty()) return;
        if (node.op == "MatMul") multiplied.insert(node.inputs.back());
        producers_[node.outputs[0]] = nodes_.size();
        nodes_.push_back(std::move(node));
      });
}

void GraphContents::add(const Initializer& tensor, bool is_multiplied) {
  if (std::int64_t value = 0; tensor.type == ElementType::i64 && tensor.bytes == sizeof(value)) {
    tensor.read(std::as_writable_bytes(std::span(&value, 1)));
    numbers_[tensor.name] = static_cast<double>(value);
  }
  if (tensor.type != ElementType::f32 || !has_bytes_for_shape(tensor, sizeof(float))) return;
  std::vector<float> values(tensor.bytes / sizeof(float));
  tensor.read(std::as_writable_bytes(std::span(values)));
  if (values.size() == 1) numbers_[tensor.name] = values[0];
  // An export reads each matrix several times, and always as PyTorch has it.
  const bool is_turned = is_multiplied && tensor.shape.size() == 2;
  if (is_turned) values = transposed<float>(values, tensor.shape[0], tensor.shape[1]);
  tensors_[tensor.name] = {.name = tensor.name,
                           .shape = tensor.shape,
                           .file = &file_,
                           .offset = file_.append(bytes_of(values)),
                           .is_stored_transposed = is_turned};
}

const GraphNode* GraphContents::first(std::string_view op) const {
  const auto found = std::ranges::find(nodes_, op, &GraphNode::op);
  return found == nodes_.end() ? nullptr : &*found;
}

const GraphNode* GraphContents::producer(const std::string& value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() ? nullptr : &nodes_[found->second];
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
  return numbers_.contains(value) ? std::optional(numbers_.at(value)) : std::nullopt;
}

std::optional<double> GraphContents::operand(const GraphNode* node) const {
  if (node == nullptr) return std::nullopt;
  const std::optional<double> last = number(node->inputs.back());
  return last ? last : number(node->inputs[0]);
}

}  // namespace imf
