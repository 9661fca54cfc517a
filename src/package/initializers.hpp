// The weights of a graph, as they stream out of its zip.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "package/package.hpp"

namespace imf {

/// As ONNX numbers them.
enum class ElementType : std::uint8_t { other = 0, f32 = 1, u8 = 2, i8 = 3, f16 = 10 };

struct Initializer {
  std::string name;
  ElementType type = ElementType::other;
  std::vector<std::int64_t> shape;
  std::size_t offset = 0, bytes = 0;  ///< Of its values, in the member.
  /// Fills its argument with the next of those bytes. What is left unread is passed over.
  std::function<void(std::span<std::byte>)> read;
};

/// Shows `visit` each initializer that ends in raw data, in the file's order, and holds none. The
/// digest is checked at the end, and its fault is thrown in place of any InputError before it.
void stream_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit);

/// The same for the large ones alone. Returns the ONNX file without them.
std::string stream_large_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                                      const std::function<void(const Initializer&)>& visit);

}  // namespace imf
