#include "export/old_zip.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "package/metadata_rules.hpp"
#include "package/readme.hpp"

namespace imf {

Yaml OldZip::given_keys(bool is_rounded) const {
  Yaml keys = tidied_metadata(metadata().as_read);
  if (is_rounded) keys.erase("metrics");
  // The zip said "plain" only because it had no KV graph.
  if (package_.zip().find(kKvDecoderMember) == nullptr) keys.erase("decoder");
  // Older zips do not record their guesses, but an undetermined script is always a guess.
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
