#pragma once

#include <string>

#include "archive/initializers.hpp"
#include "package/package.hpp"

namespace imf {

/// Calls `visit` with each large initializer, and returns the ONNX file without them. The digest is
/// checked at the end, and a mismatch is thrown in place of any earlier InputError.
std::string stream_large_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                                      const InitializerVisitor& visit);

}  // namespace imf
