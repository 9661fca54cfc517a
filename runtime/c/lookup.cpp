#include "c/lookup.hpp"

#include "api/json_options.hpp"
#include "archive/model_index.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"

namespace imf {

std::string look_up_model(std::string_view index, const Json& options) {
  require_known_keys(options, {"id", "name", "sha256"});
  const std::string name = optional_text(options, "name", "the index");
  if (index.size() > kMaxYamlBytes)
    refuse(name, "passes the limit of {} bytes; check that it is the right file", kMaxYamlBytes);
  const Yaml yaml = parse_yaml(index, name);
  require_index(yaml, name);
  if (!member(options, "sha256").is_null())
    check_index_digest(index, optional_text(options, "sha256", ""), name);

  const IndexEntry entry(yaml, optional_text(options, "id", ""), name);
  OrderedJson found{{"id", entry.key}, {"sha256", entry.whole.sha256}, {"size", entry.whole.size}};
  const std::vector<Yaml>& parts = entry.fields["parts"].items;
  for (const Yaml& fields : parts.empty() ? std::vector{entry.fields} : parts) {
    const Download part = parse_download(fields, entry.where);
    if (part.url.empty()) refuse(entry.where, "has no url; fix the index");
    found["parts"].push_back({{"url", part.url}, {"size", part.size}});
  }
  if (const Yaml& fields = entry.fields[kNativePrefixKey]; fields.is_map()) {
    const Download prefix = parse_download(fields, entry.where);
    if (prefix.size > 0)
      found[kNativePrefixKey] = {{"size", prefix.size}, {"sha256", prefix.sha256}};
  }
  if (!entry.warning().empty()) found["warning"] = entry.warning();
  return dump_json(found);
}

}  // namespace imf
