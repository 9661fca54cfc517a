// Turning a checkpoint into IMF zips.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "imf/archive.hpp"
#include "imf/checkpoint.hpp"
#include "imf/common.hpp"
#include "imf/gate.hpp"

namespace imf {

struct ExportOptions {
  CheckpointSource checkpoint{};
  std::filesystem::path out{};       ///< The folder for the zips.
  std::filesystem::path metadata{};  ///< A YAML file; optional.
  /// Text keys that override the YAML's: id, task, source_script, target, license, trained_from.
  std::map<std::string, std::string> fields{};
  std::filesystem::path readme{};  ///< Empty: one is generated.
  /// Empty: fp32, fp16 and int8, but none that is finer than a zip that is the source.
  std::vector<Precision> precisions{};
  Compression compression = Compression::automatic;
  /// Lets an empty past have any heads and d_kv, for callers that do not read them from the graph.
  /// Empty: unless the model has the 6 heads of 64 that the TypeScript runtime feeds in a browser.
  std::optional<bool> any_past_shape{};
  /// A plane model's `k_passes`. Empty: as the metadata says, or else 2.
  std::optional<int> passes{};
  GateOptions gate{};  ///< With test data, only zips that pass the gate are published.
  /// Lets an export without test data replace a gated zip of other graphs, whose evidence is lost.
  bool force = false;
  int threads = 0;
  Progress progress{};
};

struct ExportedZip {
  Precision precision = Precision::fp32;
  std::filesystem::path path;
  std::uint64_t bytes = 0;
  std::optional<ParityResult> parity;
  std::vector<std::string> failures;  ///< Why the zip was not published.
  [[nodiscard]] bool published() const { return failures.empty(); }
};

struct ExportResult {
  std::string id;
  std::vector<ExportedZip> zips;
  std::vector<std::string> release_needs;  ///< What still stands between the zips and a release.
  std::vector<std::string> warnings{};  ///< How the zips may differ from what their owner expects.
};

IMF_API ExportResult export_model(const ExportOptions& options);

}  // namespace imf
