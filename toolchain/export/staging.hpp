// Writing zips that are not yet under their final names.
#pragma once

#include "export/export.hpp"
#include "quantize/rounding.hpp"
#include "quantize/survey.hpp"

namespace imf {

/// What one zip is made from.
struct Variant {
  Precision precision = Precision::fp32;
  const WeightSource* weights = nullptr;
  const Survey* survey = nullptr;
  std::vector<AddedToken> added_tokens{};
  Rounding rounding{};
  Recipe recipe{};
};

struct Staged {
  ExportedZip zip;
  Metadata metadata;
  AtomicFile file;
};

std::string readme_for(const ExportInputs& inputs, const Metadata& metadata);

std::vector<Staged> write_zips(const std::vector<Variant>& variants, const ExportInputs& inputs,
                               const ExportOptions& options, const fs::path& folder);

}  // namespace imf
