// Where the files of a release folder are served.
#pragma once

#include <string>

#include "catalog/release_folder.hpp"
#include "system/pattern.hpp"

namespace imf {

class UrlTemplate {
 public:
  /// `text` holds {file}, and may hold {id} and {key}. Throws UsageError for any other field.
  explicit UrlTemplate(const std::string& text);
  /// The folder is served as it is, with its subfolders.
  UrlTemplate(const std::string& base_url, fs::path folder);

  /// `path` is the zip or one of its parts.
  [[nodiscard]] std::string url_for(const ReleaseZip& zip, const fs::path& path) const;
  /// Whether some file could be served at this URL.
  [[nodiscard]] bool covers(const std::string& url) const { return pattern_.matches(url); }

 private:
  std::string text_;
  fs::path folder_;  // Empty unless `text_` is a base URL.
  Pattern pattern_;
};

}  // namespace imf
