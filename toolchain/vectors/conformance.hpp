#pragma once

#include <string>
#include <vector>

#include "imf/conformance.hpp"
#include "package/package.hpp"
#include "package/vector_file.hpp"

namespace imf {

struct ChosenVectors {
  VectorFile file;  ///< Without its model and its source. It may have no vector.
  ConformanceResult result;
};

/// No text may be over the size limit of an input.
ChosenVectors choose_vectors(const Package& package, const std::vector<std::string>& texts,
                             int threads, const Progress& progress);

/// Explains why no vector was chosen.
std::string why_no_vectors(const ConformanceResult& result);

}  // namespace imf
