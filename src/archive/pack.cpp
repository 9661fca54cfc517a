#include <algorithm>

#include "archive/metadata.hpp"
#include "archive/package.hpp"
#include "archive/readme.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/text_decoder.hpp"

namespace imf {
namespace {

/// The graphs and the README of a folder or a zip.
struct Source {
  std::optional<ZipReader> zip;
  std::vector<NewMember> graphs;
  std::string readme;

  explicit Source(const fs::path& path) {
    if (is_folder(path)) {
      read_folder(path);
    } else {
      read_zip(zip.emplace(path));
    }
    if (graphs.empty())
      refuse(path, "holds no .onnx files; name the folder or zip with the graphs");
    std::ranges::sort(graphs, std::greater(), &NewMember::name);
  }

  void read_zip(const ZipReader& from) {
    for (const ZipEntry& entry : from.entries()) {
      if (entry.name == kReadmeMember) {
        readme =
            decode_text_file(from.read(entry, kMaxReadmeBytes), from.name() + ": " + entry.name);
      } else if (is_graph(entry) && !entry.name.starts_with("__MACOSX/")) {
        graphs.push_back(
            {entry.name, entry.size, member_pieces(from, entry, ZipReader::Form::inflated)});
      }
    }
  }

  void read_folder(const fs::path& folder) {
    if (is_file(folder / kReadmeMember))
      readme = read_text_file(folder / kReadmeMember, kMaxReadmeBytes);
    for (const fs::path& path : list_folder(folder)) {
      if (path.extension() != ".onnx" || path.filename().native().starts_with('.')) continue;
      const auto file = std::make_shared<const InputFile>(path);
      graphs.push_back({path.filename(), file->size(),
                        [file, offset = 0UL, piece = std::string()]() mutable -> std::string_view {
                          piece = file->read(offset, 1 << 20);
                          offset += piece.size();
                          return piece;
                        }});
    }
  }
};

bool has_other_digests(const Yaml& given, const Yaml& written) {
  return std::ranges::any_of(given["sha256"].keys, [&](const Yaml& member) {
    return given["sha256"][member.scalar].scalar != written["sha256"][member.scalar].scalar;
  });
}

}  // namespace

std::vector<std::string> pack(const PackOptions& options) {
  const Yaml metadata = read_metadata_file(options.metadata);
  if (const std::vector<std::string> faults = metadata_faults(metadata); !faults.empty()) {
    refuse(options.metadata, "{}", fmt::join(faults, "\n  "));
  }
  Source source(options.source);
  require_no_overwrite({options.out}, {options.metadata, options.readme});
  std::string readme =
      options.readme.empty() ? source.readme : read_text_file(options.readme, kMaxReadmeBytes);
  if (readme.empty()) readme = generate_readme(metadata);

  std::uint64_t total = 0;
  for (const NewMember& graph : source.graphs) total += graph.size;
  Meter meter(options.progress, "packing", total);
  Output out(options.out);
  AtomicFile& file = out.file();
  const Yaml written =
      write_package(file, {std::move(source.graphs), metadata, readme, options.compression}, meter);
  if (!metadata["parity"].is_null() && has_other_digests(metadata, written)) {
    refuse(options.metadata,
           "its parity record belongs to other graphs, as its sha256 shows; remove "
           "parity from it, and run imf parity on the new zip");
  }
  const Validation validation = validate(file.temporary(), false, options.progress);
  if (!validation.ok()) {
    refuse(options.source, "would not make a valid zip:\n  {}",
           fmt::join(validation.errors, "\n  "));
  }
  out.commit(options.progress);
  return validation.warnings;
}

}  // namespace imf
