// One zip's finished chunks, on disk. That lets the gate hold one model at a time, resume, and
// divide its rows among machines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/meter.hpp"
#include "gate/evidence.hpp"
#include "system/file_lock.hpp"
#include "system/scratch.hpp"

namespace imf {

/// Raise this number with any change to what a chunk's files hold.
inline constexpr int kSpoolRevision = 3;

/// What a gate may do with the hidden folder beside a zip.
enum class SpoolUse : std::uint8_t {
  own,    ///< It waits for exclusive use of the folder, and cleans up.
  share,  ///< It adds to the folder, alongside other shards.
  read,   ///< It only reads findings there, and works in a scratch folder.
};

class Spool {
 public:
  /// Sees only what was stored under this `key`.
  Spool(const fs::path& zip, const std::string& key, SpoolUse use, Meter& waiting);

  [[nodiscard]] bool has_other_findings() const { return has_other_findings_; }
  /// Whether the chunk's answers or findings are stored and undamaged.
  [[nodiscard]] bool has(std::size_t chunk) const;
  [[nodiscard]] std::vector<Answer> answers(std::size_t chunk) const;
  [[nodiscard]] std::optional<std::vector<Finding>> findings(std::size_t chunk) const;

  void save(std::size_t chunk, const std::vector<Answer>& answers) const;
  /// Replaces the chunk's answers.
  void save(std::size_t chunk, const std::vector<Finding>& findings) const;
  /// Removes this key's files once a verdict is reached. Findings under other keys may be hours of
  /// work that a mistyped option failed to match, so they are removed only if the zip has passed.
  void remove(bool has_passed) const;

 private:
  [[nodiscard]] std::string file_name(std::size_t chunk, std::string_view kind) const;

  fs::path beside_zip_, folder_;  ///< Only `folder_` is written to.
  std::string key_;
  std::optional<FileLock> lock_;
  std::optional<ScratchFolder> scratch_;
  bool has_other_findings_ = false;
};

}  // namespace imf
