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

/// Options that make a zip smaller or more faithful. The gate still compares the zip with the whole
/// checkpoint.
struct ShrinkOptions {
  /// Sample inputs, with which int8 and int4 are rounded with error feedback. Layout options that
  /// are not set here are taken from the gate's test data.
  DataFile calibrate{};
  /// The bits for each weight in the int8 zip's download, from 2 to 8.
  std::optional<double> bits{};
  /// The percentage of the feed-forward neurons to keep. It needs `calibrate`.
  std::optional<double> neurons{};
  /// Searches for the `bits` and `neurons` of the int8 zip. It needs pairs in `calibrate`, and test
  /// data.
  bool smallest = false;
  /// How far the search may raise the error rate, in percent of that rate. The default is 3.
  std::optional<double> max_rise{};
};

struct ExportOptions {
  CheckpointSource checkpoint{};
  std::filesystem::path out{};       ///< The folder for the zips.
  std::filesystem::path metadata{};  ///< A YAML file; optional.
  /// Text keys that override the YAML's: id, task, source_script, target, license, trained_from.
  std::map<std::string, std::string> fields{};
  std::filesystem::path readme{};  ///< Empty: one is generated.
  /// The default is fp32, fp16 and int8; if the source is a zip, precisions finer than its own are
  /// left out. With `bits`, `neurons` or `smallest`, the default is int8 alone.
  std::vector<Precision> precisions{};
  Compression compression = Compression::automatic;
  /// Lets an empty past (KV cache) have any heads and d_kv, for callers that do not read them from
  /// the graph. It is on by default, unless the model has the 6 heads of 64 that the TypeScript
  /// runtime feeds in a browser.
  std::optional<bool> any_past_shape{};
  /// A plane model's `k_passes`. The default is the metadata's value, or else 2.
  std::optional<int> passes{};
  /// `plain` leaves out decoder-kv.onnx, which the native engine does not need.
  Decoder decoder = Decoder::automatic;
  ShrinkOptions shrink{};
  GateOptions gate{};  ///< With test data, only zips that pass the gate are written.
  /// Lets an export without test data replace a gated zip that has different graphs. That zip's
  /// parity record is lost.
  bool force = false;
  int threads = 0;
  Progress progress{};
};

struct ExportedZip {
  Precision precision = Precision::fp32;
  std::filesystem::path path;
  std::uint64_t bytes = 0;
  std::optional<ParityResult> parity;
  std::vector<std::string> failures;  ///< Why the zip was not written.
  [[nodiscard]] bool published() const { return failures.empty(); }
};

/// One zip that `smallest` tried. Its figures are from the calibration rows that were set aside.
struct SizeCandidate {
  double bits = 0;
  double neurons = 100;  ///< In percent.
  std::uint64_t bytes = 0;
  double error_rate = 0;  ///< In percent of the positions, with the gold text fed.
  double rise = 0;        ///< In percent of the checkpoint's error rate.
  double kld_mean = 0;
  bool is_chosen = false;
};

struct SizeSearch {
  std::size_t rows = 0;   ///< The calibration rows that were set aside.
  double error_rate = 0;  ///< The checkpoint's own error rate.
  /// Whether the checkpoint makes so few errors that each rise is measured against 10 errors.
  bool has_few_errors = false;
  double max_rise = 0;
  std::vector<SizeCandidate> candidates{};  ///< In the order in which they were tried.
};

struct ExportResult {
  std::string id;
  std::vector<ExportedZip> zips;
  std::vector<std::string> release_needs;  ///< What still stands between the zips and a release.
  std::vector<std::string> warnings{};  ///< How the zips may differ from what their owner expects.
  std::optional<SizeSearch> search{};   ///< Set only with `smallest`.
};

IMF_API ExportResult export_model(const ExportOptions& options);

}  // namespace imf
