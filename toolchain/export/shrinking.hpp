// From a checkpoint to staged zips, by way of any calibration, pruning and search.
#pragma once

#include "export/staging.hpp"

namespace imf {

struct StagedZips {
  std::vector<Staged> zips;
  std::optional<SizeSearch> search;
};

/// Stages one zip for each precision in the options. Calibration's memory is freed on return.
StagedZips stage_zips(const WeightSource& weights, const Survey& survey, const ExportInputs& inputs,
                      const ExportOptions& options, const fs::path& folder);

}  // namespace imf
