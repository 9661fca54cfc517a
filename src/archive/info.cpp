#include "archive/graph_record.hpp"
#include "archive/package.hpp"

namespace imf {

ZipInfo info(const fs::path& path) {
  const ZipReader zip(path);
  const Yaml metadata = read_zip_metadata(zip);
  ZipInfo result{
      .metadata_yaml = emit_yaml(metadata), .metadata_json = yaml_to_json(metadata), .members = {}};
  Meter meter;
  for (const ZipEntry& entry : zip.entries()) {
    result.members.push_back(
        {.name = entry.name,
         .size = entry.size,
         .compressed_size = entry.compressed_size,
         .weights_sha256 =
             is_graph(entry) ? read_graph_record(zip, entry, meter).weights_sha256 : ""});
  }
  return result;
}

}  // namespace imf
