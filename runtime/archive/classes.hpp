// A plane model's classes: the marks that each adds to a character.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

using Classes = std::vector<std::string>;

inline constexpr std::size_t kMostClasses = 1 << 14;
inline constexpr std::size_t kMaxClassesBytes = 8 << 20;

/// Throws unless the classes are UTF-8 and within the limits. `name` is for errors.
void check_classes(const Classes& classes, const std::string& name);
/// Parses and checks a JSON array of strings.
Classes parse_classes(std::string_view json, const std::string& name);
std::string classes_json(const Classes& classes);

/// Throws unless a graph's logits are for these classes. `name` is the zip's.
void require_class_count(const Classes& classes, std::size_t of_graph, const std::string& name);

}  // namespace imf
