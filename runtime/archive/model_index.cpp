#include "archive/model_index.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"

namespace imf {
namespace {

std::string find_key(const Yaml& index, std::string id, const std::string& source) {
  const Yaml& models = index["models"];
  for (std::size_t hops = 0; models[id].is_null() && hops < index["renames"].items.size(); ++hops) {
    if (index["renames"][id].is_scalar()) id = index["renames"][id].scalar;
  }
  if (!models[id].is_null() && is_plain_file_name(id)) return id;
  std::vector<std::string> known;
  for (std::size_t i = 0; i < models.keys.size(); ++i) {
    if (models.items[i]["filename"].is_scalar()) known.push_back(excerpt(models.keys[i].scalar));
  }
  refuse(source, "has no model '{}', and no file has that name; the known ids are: {}", excerpt(id),
         fmt::join(known, ", "));
}

}  // namespace

void require_index(const Yaml& index, const std::string& name) {
  if (index["version"].scalar != "1" || !(index["models"].is_map() || index["models"].is_null())) {
    refuse(name, "is not a model index; it needs 'version: 1' and a map of models");
  }
}

void check_index_digest(std::string_view bytes, std::string_view digest_file,
                        const std::string& name) {
  const std::string_view text = trim(digest_file);
  const std::string expected = ascii_lower(text.substr(0, text.find_first_of(" \t\r\n")));
  if (expected == sha256(bytes)) return;
  refuse(name, "has sha256 {}, but the .sha256 file beside it says '{}'; publish the two together",
         sha256(bytes), excerpt(expected));
}

Download parse_download(const Yaml& fields, const std::string& where) {
  const std::string digest = ascii_lower(fields["sha256"].scalar);
  if (!is_hex(digest, kSha256Digits)) refuse(where, "has no valid sha256; fix the index");
  const std::string& size = fields["size"].scalar;
  return {.url = fields["url"].scalar,
          .sha256 = digest,
          .size = is_digits(size) ? std::stoull(size.substr(0, 18)) : 0};
}

IndexEntry::IndexEntry(const Yaml& index, const std::string& id, const std::string& index_name)
    : key(find_key(index, id, index_name)),
      where(fmt::format("{}: the entry {}", index_name, excerpt(key))),
      fields(index["models"][key]),
      filename(fields["filename"].scalar) {
  if (!is_plain_file_name(filename)) refuse(where, "has no plain filename; fix the index");
  whole = parse_download(fields, where);
}

std::string IndexEntry::warning() const {
  if (fields["status"].scalar != "withdrawn") return "";
  const std::string& note = fields["withdraw_note"].scalar;
  return fmt::format("{} is withdrawn: {}", where,
                     note.empty() ? "no reason is given" : excerpt(note, 1000));
}

}  // namespace imf
