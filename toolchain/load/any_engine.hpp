// What the toolchain adds to the runtime when it opens a model: ids, and ONNX Runtime.
#pragma once

#include "api/loaded_model.hpp"
#include "package/package.hpp"

namespace imf {

/// The engine that the options choose. The package must outlive the loader.
EngineLoader engine_loader(const Package& package, const ModelOptions& options);

}  // namespace imf
