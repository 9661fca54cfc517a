// YAML files, and writing YAML. A registry build's state holds digests of the text that yaml-cpp
// writes, so another emitter would build every model again.
#pragma once

#include <string>

#include "archive/yaml.hpp"
#include "base/file.hpp"

namespace imf {

/// Parses the bytes as editors save them. It uses yaml-cpp, which accepts more than libyaml does,
/// such as a dot in an anchor, and existing registries may rely on that.
Yaml parse_yaml_file(std::string_view bytes, const std::string& name);
/// As `parse_yaml_file`, for the UTF-8 text of a file that must hold a map.
Yaml parse_yaml_map(std::string_view text, const std::string& name);
Yaml read_yaml_map(const fs::path& path);

std::string emit_yaml(const Yaml& value);
/// As `emit_yaml`, but throws for a document that we could not read back. `name` is for errors.
std::string emit_yaml_file(const Yaml& value, const std::string& name);
std::string yaml_to_json(const Yaml& value);

}  // namespace imf
