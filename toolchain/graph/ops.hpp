// Opset 14 operators as free functions, so that a layer reads as its equation.
//
// Nodes and constants are numbered as they are made, and compilers differ in the order in which
// they evaluate a call's arguments. So only one argument may make nodes or constants, unless the
// arguments stand between braces.
#pragma once

#include <algorithm>
#include <array>

#include "base/file.hpp"
#include "graph/builder.hpp"

namespace imf::graph {

inline std::vector<std::string> names_of(const std::vector<Value>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Value& value : values) names.push_back(value.name);
  return names;
}

inline Value op(const std::string& type, const std::vector<Value>& inputs,
                Attributes attributes = {}, const std::string& domain = "") {
  return inputs[0].graph->node({type, domain, names_of(inputs), {}, std::move(attributes)}, 1)[0];
}

// Constants, in the graph of `like`.
inline Value scalar(const Value& like, float value) {
  return like.graph->constant(Type::f32, {}, bytes_of(std::array{value}));
}
inline Value integer(const Value& like, std::int64_t value) {
  return like.graph->constant(Type::i64, {}, bytes_of(std::array{value}));
}
inline Value integers(const Value& like, const Ints& values) {
  return like.graph->constant(Type::i64, {std::ssize(values)}, bytes_of(values));
}

inline Value operator+(const Value& a, const Value& b) { return op("Add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return op("Sub", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return op("Mul", {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return op("Div", {a, b}); }
inline Value operator+(const Value& a, float b) { return a + scalar(a, b); }
inline Value operator*(const Value& a, float b) { return a * scalar(a, b); }

inline Value matmul(const Value& a, const Value& b) { return op("MatMul", {a, b}); }
inline Value pow(const Value& x, float power) { return op("Pow", {x, scalar(x, power)}); }
inline Value softmax(const Value& x) { return op("Softmax", {x}, {{"axis", -1}}); }
inline Value cast(const Value& x, Type type) {
  return op("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}
/// Reduces the last axis to size 1.
inline Value reduce(const std::string& type, const Value& x) {
  return op(type, {x}, {{"axes", Ints{-1}}});
}

/// In `shape`, 0 keeps an axis and -1 takes the rest.
inline Value reshape(const Value& x, const Ints& shape) {
  return op("Reshape", {x, integers(x, shape)});
}
inline Value transpose(const Value& x, const Ints& order) {
  return op("Transpose", {x}, {{"perm", order}});
}
inline Value unsqueeze(const Value& x, const Ints& axes) {
  return op("Unsqueeze", {x, integers(x, axes)});
}
inline Value gather(const Value& table, const Value& indices, std::int64_t axis = 0) {
  return op("Gather", {table, indices}, {{"axis", axis}});
}

/// A WebGPU shader binds at most 8 buffers, so wider splits and joins are made in stages.
inline constexpr std::int64_t kWidestNode = 6;

inline Value concat(const std::vector<Value>& parts, std::int64_t axis) {
  if (parts.size() == 1) return parts[0];
  if (std::ssize(parts) <= kWidestNode) return op("Concat", parts, {{"axis", axis}});
  std::vector<Value> groups;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = first + std::min<std::int64_t>(kWidestNode, parts.end() - first);
    groups.push_back(concat({std::exchange(first, last), last}, axis));
  }
  return concat(groups, axis);
}
/// Splits into `parts` parts of `size` each. Without the sizes, WebGPU takes a dynamic axis for an
/// empty one.
inline std::vector<Value> split(const Value& x, std::int64_t parts, std::int64_t size,
                                std::int64_t axis) {
  if (parts == 1) return {x};
  std::int64_t group = 1;
  while (group * kWidestNode < parts) group *= kWidestNode;
  Ints sizes;
  for (std::int64_t left = parts; left > 0; left -= group)
    sizes.push_back(std::min(left, group) * size);
  const std::vector<Value> groups = x.graph->node(
      {"Split", "", {x.name, integers(x, sizes).name}, {}, {{"axis", axis}}}, sizes.size());
  std::vector<Value> all;
  for (std::size_t i = 0; i < groups.size(); ++i)
    std::ranges::copy(split(groups[i], sizes[i] / size, size, axis), std::back_inserter(all));
  return all;
}
/// The length of an axis, as a scalar.
inline Value length(const Value& x, std::int64_t axis) {
  return gather(op("Shape", {x}), integer(x, axis));
}
inline Value range(const Value& start, const Value& end) {
  return op("Range", {start, end, integer(start, 1)});
}
inline Value clip(const Value& x, std::int64_t low, std::int64_t high) {
  return op("Clip", {x, integer(x, low), integer(x, high)});
}

}  // namespace imf::graph
