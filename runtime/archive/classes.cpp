#include "archive/classes.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "unicode/utf8.hpp"

namespace imf {

void check_classes(const Classes& classes, const std::string& name) {
  constexpr std::size_t kLongestClass = 64;
  if (classes.size() < 2 || classes.size() > kMostClasses)
    refuse(name, "lists {} classes; a plane model has from 2 to {}", classes.size(), kMostClasses);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (classes[i].size() > kLongestClass || !is_utf8(classes[i]))
      refuse(name, "its class {} is '{}'; it must be UTF-8 text of at most {} bytes", i,
             excerpt(classes[i]), kLongestClass);
  }
}

Classes parse_classes(std::string_view json, const std::string& name) {
  const Json list = parse_json(json, name);
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string))
    refuse(name,
           R"(is not a JSON array of strings; list each class's marks, as in ["", "\u064e"])");
  auto classes = list.get<Classes>();
  check_classes(classes, name);
  return classes;
}

std::string classes_json(const Classes& classes) { return dump_json(classes) + "\n"; }

void require_class_count(const Classes& classes, std::size_t of_graph, const std::string& name) {
  if (classes.size() == of_graph) return;
  refuse(name, "{} lists {} classes, but the graph has {}; pack the list that it was trained with",
         kClassesMember, classes.size(), of_graph);
}

}  // namespace imf
