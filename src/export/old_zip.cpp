#include "export/old_zip.hpp"

#include <algorithm>

#include "format/metadata_rules.hpp"
#include "format/names.hpp"
#include "package/readme.hpp"

namespace imf {

Yaml OldZip::given_keys() const {
  Yaml keys = tidied_metadata(metadata().as_read);
  // It said plain only for want of the other graph.
  if (package_.zip().find(kKvDecoderMember) == nullptr) keys.erase("decoder");
  if (metadata().exported && std::ranges::count(metadata().exported->guessed, "task") > 0 &&
      metadata().task == metadata().kind->key("task")->value)
    keys.erase("task");
  return keys;
}

std::string OldZip::own_readme() const {
  const std::string readme = package_.readme();
  return is_generated_readme(readme, metadata()) ? "" : readme;
}

}  // namespace imf
