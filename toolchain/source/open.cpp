#include "source/open.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "checkpoint/checkpoint.hpp"
#include "checkpoint/plane_checkpoint.hpp"
#include "recover/zip_weights.hpp"
#include "system/paths.hpp"

namespace imf {

void require_checkpoint_name(const CheckpointSource& source) {
  if (!source.location.empty()) return;
  throw UsageError("", "no checkpoint is named; give a folder, a file, or a model on the hub",
                   "checkpoint");
}

bool names_zip(const CheckpointSource& source) {
  return source.base.empty() && ascii_lower(source.location).ends_with(".zip") &&
         !is_folder(source.location);
}

const ModelKind& kind_of(const CheckpointSource& source) {
  return find_plane_file(source) ? plane_kind() : seq2seq_kind();
}

const ModelKind& kind_of(const WeightSource& weights) {
  return weights.layout().classifier ? plane_kind() : seq2seq_kind();
}

std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source, int threads,
                                                 const Progress& progress) {
  require_checkpoint_name(source);
  if (names_zip(source)) return std::make_unique<ZipWeights>(source, threads, progress);
  if (const std::optional<fs::path> file = find_plane_file(source))
    return std::make_unique<PlaneCheckpoint>(*file, source, progress);
  return std::make_unique<Checkpoint>(source, progress);
}

std::vector<AddedToken> added_tokens_of(const WeightSource& weights) {
  const auto* checkpoint = dynamic_cast<const Checkpoint*>(&weights);
  return checkpoint != nullptr ? checkpoint->added_tokens() : std::vector<AddedToken>();
}

}  // namespace imf
