#include "gate/spool.hpp"

#include <cstring>
#include <type_traits>

#include "os/atomic_file.hpp"
#include "support/digest.hpp"

namespace imf {
namespace {

constexpr const char* kLockName = "lock";

fs::path folder_for(const fs::path& zip) {
  return zip.parent_path() / fmt::format(".{}.gate", zip.filename().string());
}

// One list of each record's fields serves both directions.
template <typename Archive, typename T>
void transfer(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  const auto each = [&](auto&... fields) { (transfer(archive, fields), ...); };
  if constexpr (std::is_arithmetic_v<Plain>) {
    archive.bytes(&value, sizeof value);
  } else if constexpr (std::is_same_v<Plain, Output>) {
    each(value.tokens, value.capped);
  } else if constexpr (std::is_same_v<Plain, Answer>) {
    each(value.greedy, value.gold_logits, value.plain_choices, value.stepped_choices);
  } else if constexpr (std::is_same_v<Plain, Finding>) {
    each(value.greedy, value.reference, value.margins, value.flips, value.plain_flips,
         value.stepped_flips, value.kld_sum, value.rescaled_kld_sum, value.shared_steps,
         value.parting_margin);
  } else {
    std::size_t size = value.size();
    each(size);
    if constexpr (!std::is_const_v<T>) value.resize(size);
    for (auto& item : value) each(item);
  }
}

struct Writer {
  std::string out;
  void bytes(const void* data, std::size_t size) {
    out.append(static_cast<const char*>(data), size);
  }
};

struct Reader {
  std::string_view in;
  void bytes(void* data, std::size_t size) {
    in.remove_prefix(in.copy(static_cast<char*>(data), size));
  }
};

template <typename T>
void store(const fs::path& path, const std::vector<T>& records) {
  Writer writer;
  transfer(writer, records);
  write_file(path, sha256(writer.out) + writer.out);
}

/// Empty if the file is absent or damaged, and the work is then simply done again.
template <typename T>
std::optional<std::vector<T>> load(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  const std::string bytes = InputFile(path).read(0, SIZE_MAX);
  Reader reader{std::string_view(bytes).substr(std::min(kSha256Digits, bytes.size()))};
  if (!bytes.starts_with(sha256(reader.in))) return std::nullopt;
  std::vector<T> records;
  transfer(reader, records);
  return records;
}

}  // namespace

Spool::Spool(const fs::path& zip, const std::string& key, Meter& waiting)
    : folder_(folder_for(zip)),
      key_(key.substr(0, 32)),
      lock_(folder_ / kLockName, waiting.ticker()) {
  for (const fs::path& path : list_folder(folder_)) {
    if (path.filename() != kLockName && !path.filename().native().starts_with(key_))
      remove_file(path);
  }
}

fs::path Spool::file(std::size_t chunk, std::string_view kind) const {
  return folder_ / fmt::format("{}-{}.{}", key_, chunk, kind);
}

bool Spool::has(std::size_t chunk) const {
  return findings(chunk) || load<Answer>(file(chunk, "answers"));
}

std::vector<Answer> Spool::answers(std::size_t chunk) const {
  std::optional<std::vector<Answer>> answers = load<Answer>(file(chunk, "answers"));
  if (!answers) throw IoError(folder_.string(), "changed while the gate ran; run again");
  return std::move(*answers);
}

std::optional<std::vector<Finding>> Spool::findings(std::size_t chunk) const {
  return load<Finding>(file(chunk, "findings"));
}

void Spool::save(std::size_t chunk, const std::vector<Answer>& answers) const {
  store(file(chunk, "answers"), answers);
}

void Spool::save(std::size_t chunk, const std::vector<Finding>& findings) const {
  store(file(chunk, "findings"), findings);
  remove_file(file(chunk, "answers"));
}

void Spool::remove() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace imf
