// What a model's folder holds, and what each file in it was made from.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/meter.hpp"

namespace imf {

struct BuiltFile {
  std::string inputs, sha256;
};

class BuildState {
 public:
  /// A state file that is absent or damaged counts as empty, which only costs a rebuild.
  explicit BuildState(fs::path folder);

  /// Which of `files` were made from `inputs` and still have the bytes that they had then.
  [[nodiscard]] std::map<std::string, bool> check(const std::vector<std::string>& files,
                                                  const std::string& inputs, int threads,
                                                  const Progress& progress) const;
  [[nodiscard]] bool has_made(const std::string& file) const { return entries_.contains(file); }
  /// Returns the recorded digest, or "" if there is none.
  [[nodiscard]] std::string sha256_of(const std::string& file) const;
  /// Notes that `inputs` give no such file, so that nobody tries again.
  void record_absence(const std::string& file, const std::string& inputs);
  /// Notes `files` as they are now, and saves the state.
  void record(const std::vector<std::string>& files, const std::string& inputs, int threads,
              const Progress& progress);

 private:
  void save() const;

  fs::path folder_;
  std::map<std::string, BuiltFile> entries_;  // By file name.
};

std::vector<std::string> sha256_of_files(const std::vector<fs::path>& files, int threads,
                                         const Progress& progress);

}  // namespace imf
