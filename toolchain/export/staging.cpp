#include "export/staging.hpp"

#include "base/parallel.hpp"
#include "export/plan.hpp"
#include "package/pack_source.hpp"
#include "package/readme.hpp"

namespace imf {
namespace {

Metadata metadata_for(const Variant& variant, const ExportInputs& inputs) {
  Metadata metadata = inputs.metadata.for_precision(variant.precision);
  for (const AddedToken& token : variant.added_tokens)
    metadata.export_record().added_tokens.push_back(token);
  metadata.export_record().recipe = to_yaml(variant.recipe);
  return metadata;
}

}  // namespace

std::string readme_for(const ExportInputs& inputs, const Metadata& metadata) {
  return inputs.readme.empty() ? generate_readme(metadata)
                               : with_origin(without_stale_results(inputs.readme, {}), metadata);
}

// Each zip is one stream, so the number of threads cannot change its bytes.
std::vector<Staged> write_zips(const std::vector<Variant>& variants, const ExportInputs& inputs,
                               const ExportOptions& options, const fs::path& folder) {
  // Every graph is built before any file is made, since one may be too large.
  std::vector<std::vector<NewMember>> graphs;
  std::uint64_t total = 0;
  for (const Variant& variant : variants) {
    graphs.push_back(
        graph_members(*variant.weights, *variant.survey,
                      {.precision = variant.precision,
                       .any_past_shape = takes_any_past_shape(*variant.weights, options),
                       .has_kv_graph = options.decoder != Decoder::plain,
                       .rounding = variant.rounding}));
    for (const NewMember& graph : graphs.back()) total += graph.size;
  }
  std::vector<Staged> staged;
  for (const Variant& variant : variants) {
    Metadata metadata = metadata_for(variant, inputs);
    ExportedZip zip;
    zip.precision = variant.precision;
    zip.path = options.out / zip_name(metadata);
    staged.push_back({zip, std::move(metadata), AtomicFile(folder / zip.path.filename())});
  }
  // By default all zips are written at once, even on fewer cores: while one computes, another feeds
  // the disk.
  const int threads = options.threads > 0 ? options.threads : static_cast<int>(staged.size());
  Meter meter(options.progress, "writing zips", total);
  parallel_for(staged.size(), threads, meter, [&](std::size_t i) {
    Staged& one = staged[i];
    std::optional<PackSource> old;
    std::vector<NewMember> others;
    if (inputs.old_zip)
      others = std::move(old.emplace(inputs.old_zip->name(), *one.metadata.kind).others);
    if (variants[i].recipe.sample_rows > 0) others.push_back(seen_rows_member(inputs.sample->seen));
    one.metadata = write_package(one.file,
                                 {.graphs = std::move(graphs[i]),
                                  .metadata = one.metadata,
                                  .readme = readme_for(inputs, one.metadata),
                                  .compression = options.compression,
                                  .is_export = true,
                                  .others = std::move(others)},
                                 meter);
  });
  return staged;
}

}  // namespace imf
