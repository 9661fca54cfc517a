// imf's own engine, for the zips whose graphs it knows without running them.
#pragma once

#include <memory>
#include <string>

#include "engine/engine.hpp"
#include "engine/kernels/kernels.hpp"
#include "package/package.hpp"

namespace imf {

/// Why the native engine must leave this zip to ONNX Runtime; empty if it can run it.
std::string native_obstacle(const Package& package);

struct NativeOptions {
  int threads = 1;
  const native::Kernels* kernels = nullptr;  ///< Null: the fastest, or $IMF_INSTRUCTION_SET.
  Progress progress{};
};

/// Verifies every graph's digest. Throws InputError if there is an obstacle.
std::shared_ptr<const Engine> load_native_engine(const Package& package,
                                                 const NativeOptions& options);

}  // namespace imf
