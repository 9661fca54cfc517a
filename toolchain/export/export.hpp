// The export pipeline: stage the zips, gate and check them, and move them to their final names.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "calibrate/sample.hpp"
#include "eval/test_data.hpp"
#include "export/export_metadata.hpp"
#include "imf/export.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

/// The small inputs of an export. They are read first, so that a mistake in one shows at once.
struct ExportInputs {
  std::unique_ptr<const OldZip> old_zip;  ///< Null unless the source is one.
  ExportMetadata metadata;
  std::string readme;                 ///< Empty: generate one.
  std::optional<TestData> test_data;  ///< Without the rows of the sample.
  std::optional<Sample> sample;

  explicit ExportInputs(const ExportOptions& options);
};

/// Settles what depends on how precise the weights are: the default precisions and, if the source
/// is a rounded zip, recording that fact and dropping its metrics.
void fit_to_source(const WeightSource& weights, ExportInputs& inputs, ExportOptions& options);

bool takes_any_past_shape(const WeightSource& weights, const ExportOptions& options);

std::vector<fs::path> files_read(const WeightSource& weights, const ExportOptions& options);

/// Called with a finished zip under its temporary name. Returns any reasons not to keep the zip.
using LastCheck = std::function<std::vector<std::string>(const fs::path& zip)>;

ExportResult export_weights(const WeightSource& weights, const ExportInputs& inputs,
                            const ExportOptions& options, const LastCheck& last_check = {});

/// Runs and stores one shard of the gate that `export_weights` will run, if there is a gate. It
/// leaves no zip behind.
std::vector<StoredShare> store_export_share(const WeightSource& weights, const ExportInputs& inputs,
                                            const ExportOptions& options, Shard shard);

}  // namespace imf
