#include "base/errors.hpp"
#include "package/metadata_rules.hpp"
#include "package/pack_source.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "package/readme.hpp"
#include "system/output.hpp"
#include "system/paths.hpp"
#include "system/transcoder.hpp"

namespace imf {
namespace {

/// Throws if a parity record or a metric was measured on other graphs, and warns of those that name
/// no graphs. `given` is the user's metadata, and `source` that of the zip with the graphs.
std::vector<std::string> check_evidence(const fs::path& file, const Metadata& given,
                                        const Metadata& source, const Metadata& written) {
  if (const std::vector<std::string> faults = stale_evidence(written); !faults.empty())
    refuse(file, "{}", fmt::join(faults, "\n  "));
  std::vector<std::string> warnings;
  for (const std::string& record : unbound_evidence(written)) {
    if (!given.sha256.entries.empty() && !have_same_graphs(given, written)) {
      refuse(file,
             "its {} belongs to other graphs, as its sha256 shows; remove it, and run imf parity "
             "on the new zip",
             record);
    }
    if (source.decoder == Decoder::plain && written.decoder == Decoder::kv) {
      refuse(file,
             "its {} may cover only the plain decoder, which the source used; remove it, and run "
             "imf parity on the new zip",
             record);
    }
    warnings.push_back(fmt::format(
        "{}: its {} does not name the graphs that it was measured on, and is kept on trust",
        file.string(), record));
  }
  return warnings;
}

/// Removes the margin report of the zip that `written` is about to replace, unless it still holds.
void remove_stale_margins(const fs::path& out, const Metadata& written) {
  Metadata replaced;
  try {
    replaced = read_zip_metadata(ZipReader(out));
  } catch (const InputError&) {
    return;
  }
  // A report that is named after another zip may belong to that zip.
  if (out.filename() == zip_name(replaced) && !have_same_graphs(replaced, written))
    remove_file(margins_path(out, replaced));
}

}  // namespace

std::vector<std::string> pack(const PackOptions& options) {
  Metadata metadata = parse_metadata(read_metadata_file(options.metadata));
  if (const std::vector<std::string> faults = metadata_faults(metadata); !faults.empty()) {
    refuse(options.metadata, "{}", fmt::join(faults, "\n  "));
  }
  PackSource source(options.source, *metadata.kind);
  std::vector<fs::path> inputs = source.files;
  inputs.insert(inputs.end(), {options.metadata, options.readme});
  if (is_stream(options.out)) inputs.push_back(options.source);  // Only a rename can work in place.
  require_no_overwrite({options.out}, inputs);

  if (source.metadata.exported) metadata.exported = source.metadata.exported;
  std::string readme = without_stale_results(
      options.readme.empty() ? source.readme : read_text_file(options.readme, kMaxReadmeBytes),
      metadata);
  readme = readme.empty() ? generate_readme(metadata) : with_origin(readme, metadata);

  std::uint64_t total = 0;
  for (const NewMember& graph : source.graphs) total += graph.size;
  Meter meter(options.progress, "packing", total);
  OutputFile out(options.out);
  const Metadata written = write_package(out.file(),
                                         {.graphs = std::move(source.graphs),
                                          .metadata = metadata,
                                          .readme = readme,
                                          .compression = options.compression,
                                          .others = std::move(source.others)},
                                         meter);
  std::vector<std::string> warnings =
      check_evidence(options.metadata, metadata, source.metadata, written);
  const Validation validation = validate(out.file().temporary(), false, options.progress);
  if (!validation.ok()) {
    refuse(options.source, "would not make a valid zip:\n  {}",
           fmt::join(validation.errors, "\n  "));
  }
  if (!metadata.parity && !options.force && !is_stream(options.out) &&
      gated_metadata(options.out)) {
    refuse(options.out,
           "has passed the gate, and {} has no parity record; pack to another name, or replace it "
           "and lose its evidence with `force`",
           options.metadata.string());
  }
  out.file().sync();
  if (!is_stream(options.out)) remove_stale_margins(options.out, written);
  out.commit(options.progress);
  warnings.insert(warnings.end(), validation.warnings.begin(), validation.warnings.end());
  return warnings;
}

}  // namespace imf
