#pragma once

#include <memory>

#include "archive/kind.hpp"
#include "imf/checkpoint.hpp"
#include "t5/added_tokens.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

void require_checkpoint_name(const CheckpointSource& source);

/// Whether it names an IMF zip. With a base, a file is one of weights, whatever its name.
bool names_zip(const CheckpointSource& source);

/// Of a source that is no zip, from the tensors' names alone.
const ModelKind& kind_of(const CheckpointSource& source);
const ModelKind& kind_of(const WeightSource& weights);

/// Tells which form of weights the user has named, and opens it.
std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source, int threads,
                                                 const Progress& progress);

/// Those of a checkpoint's tokenizer that ByT5 itself lacks.
std::vector<AddedToken> added_tokens_of(const WeightSource& weights);

}  // namespace imf
