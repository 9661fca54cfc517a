// One zip's finished chunks, on disk. That lets the gate hold one model at a time, and resume.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/evidence.hpp"
#include "os/file.hpp"
#include "os/file_lock.hpp"
#include "support/meter.hpp"

namespace imf {

/// Raise it with any change to what a chunk's files hold.
inline constexpr int kSpoolRevision = 2;

class Spool {
 public:
  /// Takes the hidden folder beside `zip`, and empties it unless it was filled under this `key`.
  Spool(const fs::path& zip, const std::string& key, Meter& waiting);

  /// Whether the chunk's answers or findings are there, and whole.
  [[nodiscard]] bool has(std::size_t chunk) const;
  [[nodiscard]] std::vector<Answer> answers(std::size_t chunk) const;
  [[nodiscard]] std::optional<std::vector<Finding>> findings(std::size_t chunk) const;

  void save(std::size_t chunk, const std::vector<Answer>& answers) const;
  /// Replaces the chunk's answers.
  void save(std::size_t chunk, const std::vector<Finding>& findings) const;
  /// For when a verdict is reached.
  void remove() const;

 private:
  [[nodiscard]] fs::path file(std::size_t chunk, std::string_view kind) const;

  fs::path folder_;
  std::string key_;
  FileLock lock_;
};

}  // namespace imf
