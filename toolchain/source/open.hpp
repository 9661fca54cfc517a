#pragma once

#include <memory>

#include "archive/kind.hpp"
#include "imf/checkpoint.hpp"
#include "t5/added_tokens.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

void require_checkpoint_name(const CheckpointSource& source);

/// Whether the source names an IMF zip. With a base, any file is taken for weights, whatever its
/// name.
bool names_zip(const CheckpointSource& source);

/// Tells the kind of a source that is not a zip, from its tensors' names alone.
const ModelKind& kind_of(const CheckpointSource& source);
const ModelKind& kind_of(const WeightSource& weights);

/// Tells which form of weights the user has named, and opens it.
std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source, int threads,
                                                 const Progress& progress);

/// Returns the added tokens of a checkpoint's tokenizer that ByT5 itself lacks.
std::vector<AddedToken> added_tokens_of(const WeightSource& weights);

}  // namespace imf
