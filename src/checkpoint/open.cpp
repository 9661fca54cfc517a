#include "checkpoint/open.hpp"

#include "checkpoint/checkpoint.hpp"

namespace imf {

std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source,
                                                 const Progress& progress) {
  return std::make_unique<Checkpoint>(source, progress);
}

}  // namespace imf
