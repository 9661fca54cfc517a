// imf's own engine, for the zips whose graphs it knows without running them.
#pragma once

#include <memory>
#include <string>

#include "archive/archive.hpp"
#include "engine/engine.hpp"
#include "kernels/kernels.hpp"

namespace imf {

/// Why the native engine cannot run this zip; empty if it can run it.
std::string native_obstacle(const Archive& archive);

struct NativeOptions {
  int threads = 1;
  /// Null selects $IMF_INSTRUCTION_SET, or else the fastest kernels.
  const native::Kernels* kernels = nullptr;
  Progress progress{};
  /// Other runtimes run decoder-kv.onnx, which is a fifth of a zip. This engine never does.
  bool verifies_kv_graph = true;
  /// Whether a zip with rounded weights keeps its KV cache in 16 bits.
  bool compacts_cache = true;
};

/// Verifies the graphs' digests. Throws ForeignZipError if there is an obstacle.
std::shared_ptr<const Engine> load_native_engine(const Archive& archive,
                                                 const NativeOptions& options);

struct StreamedModel {
  Manifest manifest;
  std::shared_ptr<const Engine> engine;
};

/// Like `load_native_engine`, for a zip that is read once, from its start. No copy of the zip is
/// kept. Unless the KV graph is to be verified, a zip that starts with its metadata may end where
/// that graph begins.
StreamedModel stream_native_engine(const std::string& name, ByteSource source,
                                   const NativeOptions& options);

}  // namespace imf
