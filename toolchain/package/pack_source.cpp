#include "package/pack_source.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "package/package.hpp"
#include "package/recipe.hpp"
#include "system/paths.hpp"
#include "system/transcoder.hpp"

namespace imf {
namespace {

/// Whether the name is a folder entry, or a file that macOS adds to a zip.
bool is_litter(const std::string& name) {
  const std::string last = fs::path(name).filename();
  return last.empty() || name.starts_with("__MACOSX/") || last.starts_with("._") ||
         last == ".DS_Store";
}

bool is_licence(const fs::path& path) {
  const std::string name = ascii_lower(path.filename().native());
  return std::ranges::any_of(std::array{"license", "licence", "copying", "notice"},
                             [&](const char* start) { return name.starts_with(start); }) &&
         is_file(path);
}

/// The folder in the zip that holds the graphs, with its slash; empty for the top level.
std::string graph_folder(const ZipReader& zip, const ModelKind& kind) {
  const char* landmark = kind.data_members.empty() ? kind.graphs[0].member : kind.data_members[0];
  if (zip.find(landmark) != nullptr) return {};
  std::vector<std::string> folders;
  for (const ZipEntry& entry : zip.entries()) {
    if (!is_litter(entry.name) && fs::path(entry.name).filename() == landmark)
      folders.push_back(entry.name.substr(0, entry.name.rfind('/') + 1));
  }
  if (folders.size() > 1) {
    refuse(zip.name(), "holds a model in both {} and {}; unzip it, and name one folder",
           excerpt(folders[0]), excerpt(folders[1]));
  }
  return folders.empty() ? "" : folders[0];
}

NewMember member_of_file(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  return {path.filename(), file->size(),
          [file, offset = 0UL, piece = std::string()]() mutable -> std::string_view {
            piece = file->read(offset, 1 << 20);
            offset += piece.size();
            return piece;
          }};
}

}  // namespace

PackSource::PackSource(const fs::path& path, const ModelKind& kind) : kind_(kind) {
  if (is_folder(path)) {
    read_folder(path);
  } else {
    read_zip(zip_.emplace(path));
  }
  if (graphs.empty()) refuse(path, "holds no .onnx files; name the folder or zip with the graphs");
  std::ranges::sort(graphs, std::greater(), &NewMember::name);
  name_graphs(path);
  std::ranges::move(data_, std::back_inserter(graphs));
}

// Every runtime looks for the graph under the kind's standard name.
void PackSource::name_graphs(const fs::path& path) {
  const GraphContract& first = kind_.graphs[0];
  if (!first.has_any_name) return;
  if (graphs.size() > 1) {
    refuse(path, "holds both {} and {}, but a {} model has one graph; leave only that one",
           excerpt(graphs[0].name), excerpt(graphs[1].name), kind_.name);
  }
  graphs[0].name = first.member;
}

bool PackSource::is_data(const std::string& name) const {
  return std::ranges::count(kind_.data_members, name) > 0;
}

void PackSource::read_zip(const ZipReader& zip) {
  const std::string folder = graph_folder(zip, kind_);
  for (const ZipEntry& entry : zip.entries()) {
    const bool is_inside = entry.name.starts_with(folder);
    const std::string name = entry.name.substr(is_inside ? folder.size() : 0);
    // The legacy format's vocabs.yaml would make the new zip invalid.
    if (is_litter(entry.name) || name == "vocabs.yaml") continue;
    if (!is_inside && zip.find(folder + name) != nullptr) {
      refuse(zip.name(), "holds {} both at its top and in {}; unzip it, and name one folder",
             excerpt(name), excerpt(folder));
    }
    if (name == kReadmeMember) {
      readme = text_of_file(zip.read(entry, kMaxReadmeBytes), zip.name() + ": " + name);
    } else if (is_data(name)) {
      data_.push_back(member_of_text(name, zip.read(entry, kMaxClassesBytes)));
    } else if (name == kMetadataMember) {
      try {
        metadata = parse_metadata(parse_yaml(zip.read(entry, kMaxYamlBytes), name));
      } catch (const InputError&) {
        continue;  // Packing is how broken metadata gets replaced.
      }
    } else {
      (is_graph(entry) ? graphs : others)
          .push_back({name, entry.size, member_pieces(zip, entry), entry.deflated});
    }
  }
}

void PackSource::read_folder(const fs::path& folder) {
  for (const fs::path& path : list_folder(folder)) {
    if (path.filename() == kReadmeMember && is_file(path)) {
      readme = read_text_file(path, kMaxReadmeBytes);
    } else if (path.extension() == ".onnx" && !path.filename().native().starts_with('.')) {
      graphs.push_back(member_of_file(path));
    } else if (is_data(path.filename())) {
      data_.push_back(member_of_text(path.filename(), read_text_file(path, kMaxClassesBytes)));
    } else if (is_licence(path) || path.filename() == kSeenRowsMember) {
      others.push_back(member_of_file(path));
    } else {
      continue;
    }
    files.push_back(path);
  }
}

}  // namespace imf
