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
  /// Returns the zip's metadata as the user could have written it for the new zips. Zips made from
  /// a rounded zip round its weights again, or compute differently, so they do not get its metrics.
  [[nodiscard]] Yaml given_keys(bool is_rounded) const;
  /// Returns "" if the zip has no README, or has the generated one, which names its precision.
  [[nodiscard]] std::string own_readme() const;

 private:
  Package package_;
};

}  // namespace imf
