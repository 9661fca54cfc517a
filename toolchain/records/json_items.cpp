#include "records/json_items.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace imf {
namespace {

/// The offset of the first of `symbols` that is outside all strings and brackets, from `at` on.
std::size_t find_outside(std::string_view json, std::size_t at, std::string_view symbols) {
  for (int depth = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (depth == 0 && symbols.find(c) != std::string_view::npos) break;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c != '"') continue;
    for (++at; json[at] != '"';) at += json[at] == '\\' ? 2 : 1;
  }
  return at;
}

void add_text_paths(std::string_view value, const std::string& path, Keys& paths) {
  constexpr std::size_t kEnough = 9;
  if (paths.size() >= kEnough) return;
  const JsonItems items = items_of(value);
  if (value.starts_with('"')) {
    paths.push_back(path);
  } else if (value.starts_with('[') && !items.values.empty()) {
    add_text_paths(items.values[0], path, paths);
  }
  for (std::size_t i = 0; i < items.keys.size(); ++i)
    add_text_paths(items.values[i], path + (path.empty() ? "" : ".") + items.keys[i], paths);
}

}  // namespace

JsonItems items_of(std::string_view value) {
  JsonItems items;
  if (!value.starts_with('{') && !value.starts_with('[')) return items;
  const std::string_view inside = value.substr(1, value.size() - 2);
  if (trim(inside).empty()) return items;
  for (std::size_t start = 0, end = 0; start < inside.size(); start = end + 1) {
    end = find_outside(inside, start, ",");
    const std::string_view spaced = inside.substr(start, end - start);
    std::string_view item = trim(spaced);
    items.indent = {spaced.begin(), item.begin()};
    if (value.starts_with('{')) {
      const std::size_t colon = find_outside(item, 0, ":");
      const std::string_view key = trim(item.substr(0, colon));
      item = trim(item.substr(colon + 1));
      items.keys.push_back(string_of(key));
      items.colon = {key.end(), item.begin()};
    }
    items.values.push_back(item);
  }
  return items;
}

std::string string_of(std::string_view value) { return Json::parse(value).get<std::string>(); }

PathEnd follow_path(std::string_view value, const std::string& path) {
  const JsonItems items = items_of(value);
  const auto go_on = [&](std::size_t item, std::size_t dot) -> PathEnd {
    if (dot >= path.size()) return {.value = items.values[item]};
    return follow_path(items.values[item], path.substr(dot + 1));
  };
  if (value.starts_with('[')) {
    const std::size_t dot = path.find('.');
    const std::string step = path.substr(0, dot);
    if (!is_digits(step) || step.size() > 9) return {.value = value, .rest = path};
    const std::size_t item = std::stoul(step) - 1;
    return item < items.values.size() ? go_on(item, dot) : PathEnd();
  }
  for (std::size_t dot = path.size(); dot > 0 && dot <= path.size();
       dot = path.rfind('.', dot - 1)) {
    const std::string key = path.substr(0, dot);
    const Field step{.role = {}, .chosen = key, .names = {folded(key)}};
    if (const std::optional<std::size_t> item = step.find(items.keys)) return go_on(*item, dot);
  }
  return {};
}

Keys text_paths(std::string_view value) {
  Keys paths;
  add_text_paths(value, "", paths);
  return paths;
}

}  // namespace imf
