#pragma once

#include <string>

#include "archive/initializers.hpp"
#include "package/package.hpp"

namespace imf {

/// Shows `visit` each large initializer, and returns the ONNX file without them. The digest is
/// checked at the end, and its fault is thrown in place of any InputError before it.
std::string stream_large_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                                      const InitializerVisitor& visit);

}  // namespace imf
