// What an export takes from the zip that is its source, besides the weights.
#pragma once

#include <string>

#include "package/package.hpp"
#include "recover/zip_weights.hpp"

namespace imf {

class OldZip {
 public:
  explicit OldZip(const fs::path& path) : package_(path) { require_readable_kind(package_); }

  [[nodiscard]] std::string name() const { return package_.zip().name(); }
  [[nodiscard]] const Metadata& metadata() const { return package_.metadata(); }
  /// Its metadata as the user could have written it for the new zips.
  [[nodiscard]] Yaml given_keys() const;
  /// Empty if it has none, or the one that imf generates, which names its precision.
  [[nodiscard]] std::string own_readme() const;

 private:
  Package package_;
};

}  // namespace imf
