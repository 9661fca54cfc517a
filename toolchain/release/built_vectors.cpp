#include "release/built_vectors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "package/metadata_rules.hpp"
#include "system/digest.hpp"
#include "system/output.hpp"
#include "system/paths.hpp"
#include "t5/precision.hpp"
#include "vectors/conformance.hpp"

namespace imf {
namespace {

/// A zip of this build that lacks only a licence or a metric counts too, since the build has
/// already warned of that.
bool is_for_the_index(const fs::path& zip, bool is_current) {
  try {
    const Metadata metadata = Package(zip).metadata();
    return metadata.parity && (is_current || release_faults(metadata).empty());
  } catch (const InputError&) {
    return false;
  }
}

bool are_vectors_of(const fs::path& zip, const fs::path& file) {
  try {
    return read_vector_file(file).other_graph(Package(zip).metadata()).empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

BuiltVectors::BuiltVectors(const ExportOptions& options, const ExportMetadata& metadata,
                           std::vector<std::string> texts, const std::vector<Precision>& current,
                           BuildState& state)
    : options_(options),
      texts_(std::move(texts)),
      state_(state),
      source_(SourceSlice::of(options.gate.test_data.all_paths(), options.progress)) {
  std::set<std::string> unused_keys;
  for (const Precision precision : kPrecisions)
    unused_keys.insert(index_key(metadata.shared.id, precision));
  for (const Precision precision : kPrecisions) {
    const fs::path zip = options.out / zip_name(metadata.for_precision(precision));
    const bool is_current = std::ranges::count(current, precision) > 0;
    if (!is_file(zip) || !is_for_the_index(zip, is_current)) continue;
    // As in the index, the bare id leads to the most precise zip.
    Stale stale{.inputs = {},
                .keys = {metadata.shared.id, index_key(metadata.shared.id, precision)}};
    std::erase_if(stale.keys, [&](const std::string& key) { return unused_keys.erase(key) == 0; });
    if (options.gate.test_data.paths.empty()) {
      for (const std::string& key : stale.keys) {
        if (!are_vectors_of(zip, options.out / vectors_name(key))) drop(key);
      }
      continue;
    }

    Digest digest;
    digest.add_field(is_current ? state.sha256_of(zip.filename())
                                : sha256_of_files({zip}, 1, options.progress)[0]);
    digest.add_field(source_.file + source_.sha256);
    for (const std::string& text : texts_) digest.add_field(text);
    stale.inputs = digest.hex();
    std::erase_if(stale.keys, [&](const std::string& key) {
      return state.check({vectors_name(key)}, stale.inputs, 1, {}).at(vectors_name(key));
    });
    if (!stale.keys.empty()) stale_[zip] = stale;
  }
  for (const std::string& key : unused_keys) drop(key);
}

void BuiltVectors::drop(const std::string& key) {
  const fs::path path = options_.out / vectors_name(key);
  if (state_.has_made(path.filename()) && is_file(path)) orphans_.push_back(path);
}

std::vector<std::string> BuiltVectors::update() {
  std::ranges::for_each(orphans_, remove_file);
  std::vector<std::string> warnings;
  for (const auto& [zip, stale] : stale_) {
    auto [file, result] = choose_vectors(Package(zip), texts_, options_.threads, options_.progress);
    if (file.vectors.empty())
      result.warnings.push_back(why_no_vectors(result) + "; add probes that the model is sure of");
    for (const std::string& warning : result.warnings)
      warnings.push_back(fmt::format("{}: {}", zip.filename().string(), warning));
    file.source = source_;
    for (const std::string& key : stale.keys) {
      const fs::path path = options_.out / vectors_name(file.model = key);
      require_no_overwrite({path}, options_.gate.test_data.all_paths());
      if (file.vectors.empty()) {
        remove_file(path);
        state_.record_absence(path.filename(), stale.inputs);
      } else {
        write_file(path, vector_file_text(file, path));
        state_.record({path.filename()}, stale.inputs, 1, {});
      }
    }
  }
  return warnings;
}

}  // namespace imf
