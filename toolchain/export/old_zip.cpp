#include "export/old_zip.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "package/metadata_rules.hpp"
#include "package/readme.hpp"

namespace imf {

Yaml OldZip::given_keys(bool is_rounded) const {
  Yaml keys = tidied_metadata(metadata().as_read);
  if (is_rounded) keys.erase("metrics");
  // It said plain only for want of the other graph.
  if (package_.zip().find(kKvDecoderMember) == nullptr) keys.erase("decoder");
  // Earlier releases did not record their guesses, but an undetermined script was one.
  for (const auto& [key, field] : kGuessedKeys) {
    if (metadata().is_guess(key) || metadata().*field == "Zyyy") keys.erase(key);
  }
  return keys;
}

std::string OldZip::own_readme() const {
  const std::string readme = package_.readme();
  return is_generated_readme(readme, metadata()) ? "" : readme;
}

}  // namespace imf
