#include "release/built_vectors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "format/precision.hpp"
#include "gate/conformance.hpp"
#include "support/digest.hpp"
#include "support/output.hpp"

namespace imf {

std::string vectors_name(const std::string& key) { return key + "-vectors.json"; }

BuiltVectors::BuiltVectors(const ExportOptions& options, const ExportMetadata& metadata,
                           std::vector<std::string> texts)
    : options_(options),
      metadata_(metadata),
      texts_(std::move(texts)),
      source_(SourceSlice::of(options.gate.test_data.paths(), options.progress)) {}

std::string BuiltVectors::inputs_of(Precision precision, const BuildState& state) const {
  Digest digest;
  for (const std::string& field : {state.sha256_of(zip_name(metadata_.for_precision(precision))),
                                   source_.file, source_.sha256})
    digest.add_field(field);
  for (const std::string& text : texts_) digest.add_field(text);
  return digest.hex();
}

// As in the index, the bare id leads to the most precise zip that is there.
std::vector<std::string> BuiltVectors::stale_keys(Precision precision,
                                                  const BuildState& state) const {
  std::vector<std::string> keys{own_index_key(metadata_.for_precision(precision))};
  const bool is_outdone = std::ranges::any_of(kPrecisions, [&](Precision other) {
    return other < precision && is_file(options_.out / zip_name(metadata_.for_precision(other)));
  });
  if (!is_outdone && precision != Precision::fp32) keys.push_back(metadata_.shared.id);
  std::erase_if(keys, [&](const std::string& key) {
    return state.check({vectors_name(key)}, inputs_of(precision, state), 1, {})
        .at(vectors_name(key));
  });
  return keys;
}

bool BuiltVectors::are_stale(const std::vector<Precision>& precisions,
                             const BuildState& state) const {
  return std::ranges::any_of(
      precisions, [&](Precision precision) { return !stale_keys(precision, state).empty(); });
}

std::vector<std::string> BuiltVectors::write(const std::vector<Precision>& precisions,
                                             BuildState& state) const {
  std::vector<std::string> warnings;
  for (const Precision precision : precisions) {
    const std::vector<std::string> keys = stale_keys(precision, state);
    if (keys.empty()) continue;
    const Package package(options_.out / zip_name(metadata_.for_precision(precision)));
    auto [file, result] = choose_vectors(package, texts_, options_.threads, options_.progress);
    if (file.vectors.empty())
      result.warnings.push_back(why_no_vectors(result) + "; add probes that the model is sure of");
    for (const std::string& warning : result.warnings)
      warnings.push_back(fmt::format("{}: {}", to_string(precision), warning));
    file.source = source_;
    for (const std::string& key : keys) {
      const fs::path path = options_.out / vectors_name(file.model = key);
      require_no_overwrite({path}, options_.gate.test_data.paths());
      if (file.vectors.empty()) {
        remove_file(path);
        state.record_absence(path.filename(), inputs_of(precision, state));
      } else {
        write_file(path, vector_file_text(file, path));
        state.record({path.filename()}, inputs_of(precision, state), 1, {});
      }
    }
  }
  return warnings;
}

}  // namespace imf
