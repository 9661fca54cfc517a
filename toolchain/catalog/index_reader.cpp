#include "catalog/index_reader.hpp"

#include "archive/model_index.hpp"
#include "base/errors.hpp"
#include "base/process.hpp"
#include "net/http.hpp"
#include "serial/yaml_io.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"
#include "system/settings.hpp"

namespace imf {
namespace {

// The one that secryst 0.2.2 pins.
constexpr const char* kDefaultIndex =
    "https://github.com/interscript/interscript-ml/releases/download/index-v6/models-index.yaml";

Yaml parse_index(std::string_view bytes, const std::string& name) {
  Yaml index = parse_yaml_file(bytes, name);
  require_index(index, name);
  return index;
}

std::string download_index(const Request& request, Meter& meter) {
  Response response = http_get(request, kMaxYamlBytes, meter);
  if (response.status != 200) {
    refuse(request.url, "answered HTTP {}; name an index with `index` or SECRYST_INDEX",
           response.status);
  }
  return std::move(response.body);
}

void verify(const std::string& bytes, const Response& sidecar, const LoadedIndex& index) {
  if (sidecar.status != 200) {
    refuse(index.source,
           "has no .sha256 file beside it (HTTP {}), so it cannot be verified; publish the one "
           "that imf index writes, or name a local copy with `index`",
           sidecar.status);
  }
  check_index_digest(bytes, sidecar.body, index.source);
}

void remember(const fs::path& copy, const std::string& bytes) {
  try {
    if (!is_file(copy) || read_file(copy, kMaxYamlBytes) != bytes) write_file(copy, bytes);
  } catch (const Error&) {
    return;  // A read-only or full cache still serves its models.
  }
}

void load_over_http(LoadedIndex& index, Meter& meter) {
  const fs::path copy = cache_folders().front() / "indexes" / (sha256(index.source) + ".yaml");
  const bool has_copy = is_file(copy);
  Request request{.url = index.source};
  if (has_copy) request.attempts = 2;
  std::string bytes;
  Response sidecar;
  try {
    bytes = download_index(request, meter);
    index.yaml = parse_index(bytes, index.source);  // A captive portal fails here.
    request.url.insert(std::min(request.url.find('?'), request.url.size()), ".sha256");
    sidecar = http_get(request, kMaxYamlBytes, meter);
  } catch (const Error& error) {
    if (!has_copy || meter.is_cancelled()) throw;
    index.outage = std::current_exception();
    index.warnings.push_back(fmt::format(
        "the last index seen is used, since this one is out of reach: {}", error.what()));
    index.yaml = parse_index(read_file(copy, kMaxYamlBytes), copy);
    return;
  }
  verify(bytes, sidecar, index);
  remember(copy, bytes);
}

}  // namespace

LoadedIndex load_index(std::string source, const Progress& progress) {
  if (source.empty())
    source = setting({"SECRYST_INDEX", "INTERSCRIPT_ML_INDEX", "INTERSCRIPT_INDEX"}, kDefaultIndex);
  LoadedIndex index{.source = source};
  Meter meter(progress, "reading the index", 0);
  if (source.find("://") == std::string::npos) {
    index.yaml = parse_index(read_file(source, kMaxYamlBytes), source);
  } else if (source.starts_with("file://")) {
    index.yaml = parse_index(download_index({.url = as_runtimes_read(source)}, meter), source);
  } else {
    load_over_http(index, meter);
  }
  return index;
}

std::vector<fs::path> cache_folders() {
  if (const fs::path named = environment("SECRYST_CACHE"); !named.empty()) return {named};
  std::vector<fs::path> folders;
  for (const char* variable : {"INTERSCRIPT_ML_CACHE", "INTERSCRIPT_CACHE"}) {
    if (const fs::path named = environment(variable); !named.empty()) folders.push_back(named);
  }
  for (const char* name : {"secryst", "interscript-ml", "interscript"})
    folders.push_back(fs::path(environment("HOME")) / ".cache" / name);
  return folders;
}

std::string as_runtimes_read(const std::string& url) {
  constexpr std::string_view kScheme = "file://";
  if (!url.starts_with(kScheme) || !is_file(url.substr(kScheme.size()))) return url;
  return std::string(kScheme) +
         url_escape(absolute_path(url.substr(kScheme.size())).native(), true);
}

}  // namespace imf
