// What an export takes from the zip that is its source, besides the weights.
#pragma once

#include <string>

#include "package/package.hpp"
#include "recover/zip_weights.hpp"

namespace imf {

class OldZip {
 public:
  explicit OldZip(const fs::path& path) : package_(path) {}

  [[nodiscard]] std::string name() const { return package_.zip().name(); }
  [[nodiscard]] const Metadata& metadata() const { return package_.metadata(); }
  /// Its metadata as the user could have written it for the new zips. Those of a rounded zip round
  /// its weights again, or compute otherwise, so its metrics are not theirs.
  [[nodiscard]] Yaml given_keys(bool is_rounded) const;
  /// Empty if it has none, or the one that imf generates, which names its precision.
  [[nodiscard]] std::string own_readme() const;

 private:
  Package package_;
};

}  // namespace imf
