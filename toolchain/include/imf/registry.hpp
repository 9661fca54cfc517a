// Building a registry of models, indexing the results, and tracing their metrics.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "imf/common.hpp"
#include "imf/export.hpp"
#include "imf/gate.hpp"

namespace imf {

struct BuildOptions {
  std::filesystem::path registry{};
  std::filesystem::path out{};
  std::vector<std::string> models{};  ///< Empty: all.
  /// If set, the build only runs and stores this shard of each model's gate, for a later build to
  /// use.
  std::optional<Shard> shard{};
  bool dry_run = false;
  int threads = 0;
  Progress progress{};
};

enum class BuildStatus : std::uint8_t {
  built,
  up_to_date,
  would_build,   ///< Only in a dry run, or with a shard and no gate.
  failed,        ///< It will fail again until its inputs change.
  retry,         ///< The disk, the network or memory failed.
  share_stored,  ///< Only with a shard.
};

IMF_API std::string to_string(BuildStatus status);

struct BuiltModel {
  std::string name;
  BuildStatus status = BuildStatus::built;
  std::vector<Precision> precisions;  ///< The precisions that were built, or would be.
  std::string error;
  std::vector<std::string> warnings;
  std::optional<SizeSearch> search{};  ///< Set if a size search ran in this build.
};

/// Exports, gates and probes each model that is not up to date, and writes its zips. A model's
/// failure is reported in its result; only a bad registry throws.
IMF_API std::vector<BuiltModel> build(const BuildOptions& options);

struct IndexOptions {
  std::filesystem::path folder{};
  std::string base_url{};  ///< Where `folder` will be served, with its subfolders.
  Progress progress{};
  /// A template for each file's URL, used in place of `base_url`. {file} stands for the file's
  /// name, {id} for its model's id and {key} for its zip's key in the index.
  std::string url{};
};

struct IndexResult {
  std::filesystem::path path;
  std::vector<std::string> keys;      ///< The entries written from the folder's zips.
  std::vector<std::string> warnings;  ///< Zips left out and entries dropped, with reasons.
};

/// Writes or updates `folder`/models.yaml from the zips that pass strict validation.
IMF_API IndexResult write_index(const IndexOptions& options);

struct MetricsOptions {
  /// The file that says where each model's metrics are on its results page. Paths in the file are
  /// relative to the working directory.
  std::filesystem::path mapping = "models/metrics-sources.yaml";
  /// A page is read from <base_url>/<repo>/<ref>/<path>.
  std::string base_url = "https://raw.githubusercontent.com";
  Progress progress{};
};

struct MetricsResult {
  std::size_t models = 0;
  std::vector<std::string> failures;  ///< One for each model that does not quote its page.
  [[nodiscard]] bool passed() const { return failures.empty(); }
};

/// Checks that each model's metadata has the names and the values that its results page gives.
IMF_API MetricsResult check_metrics(const MetricsOptions& options);

}  // namespace imf
