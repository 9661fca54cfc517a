#include "gate/spool.hpp"

#include <fmt/format.h>
#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"

namespace imf {

template <typename Archive>
void serialize(Archive& fields, Output& output) {
  fields(output.tokens, output.capped);
}

template <typename Archive>
void serialize(Archive& fields, Answer& answer) {
  fields(answer.greedy, answer.gold_logits, answer.vocab_size, answer.logit_correction,
         answer.plain_choices, answer.stepped_choices);
}

template <typename Archive>
void serialize(Archive& fields, Finding& finding) {
  fields(finding.greedy, finding.reference, finding.margins, finding.flips, finding.plain_flips,
         finding.stepped_flips, finding.kld_sum, finding.rescaled_kld_sum, finding.shared_steps,
         finding.parting_margin);
}

namespace {

constexpr const char* kLockName = "lock";

fs::path folder_for(const fs::path& zip) {
  return zip.parent_path() / fmt::format(".{}.gate", zip.filename().string());
}

template <typename T>
void store(const fs::path& path, const std::vector<T>& records) {
  std::ostringstream out;
  cereal::BinaryOutputArchive{out}(records);
  write_file(path, sha256(out.view()) += out.view());
}

/// Returns nothing if the file is absent or damaged, and the work is then simply done again.
template <typename T>
std::optional<std::vector<T>> load(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  const InputFile file(path);
  std::istringstream in(file.read(kSha256Digits, SIZE_MAX));
  if (file.read(0, kSha256Digits) != sha256(in.view())) return std::nullopt;
  std::vector<T> records;
  cereal::BinaryInputArchive{in}(records);
  return records;
}

}  // namespace

Spool::Spool(const fs::path& zip, const std::string& key, SpoolUse use, Meter& waiting)
    : beside_zip_(folder_for(zip)), folder_(beside_zip_), key_(key.substr(0, 32)) {
  if (use == SpoolUse::read) {
    folder_ = scratch_.emplace().path();
    return;
  }
  lock_.emplace(folder_ / kLockName, waiting.ticker(),
                use == SpoolUse::share ? FileLock::Mode::shared : FileLock::Mode::exclusive);
  if (use == SpoolUse::share) return;
  for (const fs::path& path : list_folder(folder_)) {
    if (path.filename() == kLockName || path.filename().native().starts_with(key_)) continue;
    const bool holds_findings = path.extension() == ".findings";
    has_other_findings_ |= holds_findings;
    if (!holds_findings) remove_file(path);
  }
}

std::string Spool::file_name(std::size_t chunk, std::string_view kind) const {
  return fmt::format("{}-{}.{}", key_, chunk, kind);
}

bool Spool::has(std::size_t chunk) const {
  return findings(chunk) || load<Answer>(folder_ / file_name(chunk, "answers"));
}

std::vector<Answer> Spool::answers(std::size_t chunk) const {
  std::optional<std::vector<Answer>> answers = load<Answer>(folder_ / file_name(chunk, "answers"));
  if (!answers) throw IoError(folder_.string(), "changed while the gate ran; run again");
  return std::move(*answers);
}

std::optional<std::vector<Finding>> Spool::findings(std::size_t chunk) const {
  std::optional<std::vector<Finding>> own = load<Finding>(folder_ / file_name(chunk, "findings"));
  return own || !scratch_ ? own : load<Finding>(beside_zip_ / file_name(chunk, "findings"));
}

void Spool::save(std::size_t chunk, const std::vector<Answer>& answers) const {
  store(folder_ / file_name(chunk, "answers"), answers);
}

void Spool::save(std::size_t chunk, const std::vector<Finding>& findings) const {
  store(folder_ / file_name(chunk, "findings"), findings);
  remove_file(folder_ / file_name(chunk, "answers"));
}

void Spool::remove(bool has_passed) const {
  std::error_code ignored;
  if (has_passed || !has_other_findings_) {
    fs::remove_all(folder_, ignored);
    return;
  }
  for (const fs::path& path : list_folder(folder_)) {
    if (path.filename().native().starts_with(key_)) fs::remove(path, ignored);
  }
}

}  // namespace imf
