// The weights of a graph, as they stream out of its zip.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "archive/graph_input.hpp"
#include "t5/stored.hpp"

namespace imf {

struct Initializer {
  std::string name;
  ElementType type = ElementType::other;
  std::vector<std::int64_t> shape;
  std::size_t offset = 0, bytes = 0;  ///< Where the tensor's values lie in the member.
  /// Fills its argument with the next of those bytes. Unread bytes are skipped.
  std::function<void(std::span<std::byte>)> read;
};

using InitializerVisitor = std::function<void(const Initializer&)>;

/// Calls `visit` with a TensorProto, if the tensor ends in raw data.
void visit_tensor(ProtoMessage tensor, const InitializerVisitor& visit);
/// The same for each initializer of a GraphProto, in the file's order.
void visit_initializers(ProtoMessage graph, const InitializerVisitor& visit);

}  // namespace imf
