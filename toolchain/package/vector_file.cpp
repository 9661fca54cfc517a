#include "package/vector_file.hpp"

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "system/digest.hpp"
#include "system/stream.hpp"
#include "system/transcoder.hpp"

namespace imf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(TestVector, src, out)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(SourceSlice, file, sha256)

namespace {

constexpr const char* kVectorMode = "single-row-greedy";
constexpr std::size_t kMaxVectorFileBytes = 64 << 20;

}  // namespace

std::string vectors_name(const std::string& key) { return key + "-vectors.json"; }

std::string VectorFile::other_graph(const Metadata& metadata) const {
  for (const auto& [member, digest, is_quoted] : graphs.entries) {
    if (metadata.digest_of(member) != digest) return member;
  }
  return passes && passes != metadata.pass_count() ? kPassesKey : "";
}

SourceSlice SourceSlice::of(const std::vector<fs::path>& paths, const Progress& progress) {
  if (paths.size() != 1 || paths[0].empty() || is_stream(paths[0])) return {};
  Meter meter(progress, "hashing", 0);
  return {paths[0].filename(), sha256_of_file(paths[0], meter)};
}

std::string vector_file_text(const VectorFile& file, const std::string& name) {
  OrderedJson json{{"model", file.model}, {"decode", {{"mode", kVectorMode}}}};
  if (file.passes) json["decode"][kPassesKey] = *file.passes;
  if (!file.source.file.empty()) json["source_slice"] = file.source;
  json["candidate"]["zip_sha256"] = file.zip_sha256;
  for (const auto& [member, digest, is_quoted] : file.graphs.entries)
    json["candidate"]["onnx_member_sha256"][member] = digest.value_or("");
  json["vectors"] = file.vectors;
  std::string text = dump_json(json, 2) + "\n";
  if (text.size() > kMaxVectorFileBytes)
    refuse(name, "would pass the limit of {} bytes; take fewer inputs with `limit`",
           kMaxVectorFileBytes);
  return text;
}

VectorFile read_vector_file(const fs::path& path) {
  const Json json = parse_json(read_text_file(path, kMaxVectorFileBytes), path);
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) refuse(path, "{}; write the file with imf conformance", fault);
  };
  VectorFile file;
  file.model = text_member(json, "model");
  require(!file.model.empty(), "names no 'model'");
  require(text_member(member(json, "decode"), "mode") == kVectorMode,
          fmt::format("its decode.mode is not '{}'", kVectorMode));
  if (const Json& passes = member(member(json, "decode"), kPassesKey); passes.is_number_integer())
    file.passes = passes.get<int>();
  const Json& vectors = member(json, "vectors");
  require(vectors.is_array() && !vectors.empty(), "lists no 'vectors'");
  for (const Json& row : vectors) {
    const std::string place = fmt::format("vectors[{}]", file.vectors.size());
    const TestVector& vector =
        file.vectors.emplace_back(TestVector{text_member(row, "src"), text_member(row, "out")});
    require(!vector.src.empty() && member(row, "out").is_string(),
            place + " needs a 'src' that is not empty, and an 'out', both as text");
  }
  for (const auto& [graph, digest] :
       member(member(json, "candidate"), "onnx_member_sha256").items()) {
    if (digest.is_string()) file.graphs.entries.push_back({graph, digest.get<std::string>()});
  }
  return file;
}

}  // namespace imf
