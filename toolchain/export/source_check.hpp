// The proof that a zip's graphs are the T5 that imf took them for.
#pragma once

#include "recover/zip_weights.hpp"

namespace imf {

/// Throws unless the new fp32 zip gives the logits of the old graphs, apart from their scale. If
/// there is no new fp32 zip, `fresh` is empty, and the weights that were read must give those
/// logits on the plain T5.
void require_same_model(const ZipWeights& weights, const fs::path& fresh, int threads,
                        const Progress& progress);

}  // namespace imf
