#include "serial/json_file.hpp"

#include "base/errors.hpp"
#include "base/json.hpp"
#include "system/transcoder.hpp"

namespace imf {

Json read_json_object(const fs::path& path) {
  Json value = parse_json(read_text_file(path, kMaxJsonBytes), path);
  if (!value.is_object()) refuse(path, "is not a JSON object; check that it is the right file");
  return value;
}

}  // namespace imf
