#include "checkpoint/open.hpp"

#include "checkpoint/checkpoint.hpp"
#include "checkpoint/zip_weights.hpp"
#include "support/text.hpp"

namespace imf {

bool names_zip(const CheckpointSource& source) {
  return source.base.empty() && ascii_lower(source.location).ends_with(".zip") &&
         !is_folder(source.location);
}

std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source, int threads,
                                                 const Progress& progress) {
  if (names_zip(source)) return std::make_unique<ZipWeights>(source, threads, progress);
  return std::make_unique<Checkpoint>(source, progress);
}

}  // namespace imf
