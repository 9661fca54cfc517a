#include "archive/yaml_builder.hpp"

#include <set>
#include <utility>

#include "base/errors.hpp"

namespace imf {

void YamlBuilder::count(const Yaml& value, std::size_t depth, std::size_t line) {
  constexpr std::size_t kMaxDepth = 64, kMaxExpandedBytes = 64 << 20;
  bytes_ += sizeof(Yaml) + value.scalar.size() + value.tag.size();
  if (depth > kMaxDepth || bytes_ > kMaxExpandedBytes) {
    refuse(name_,
           "line {}: passes the limits of {} levels and {} MiB with aliases expanded; simplify it",
           line, kMaxDepth, kMaxExpandedBytes >> 20U);
  }
  for (const Yaml& key : value.keys) count(key, depth + 1, line);
  for (const Yaml& item : value.items) count(item, depth + 1, line);
}

void YamlBuilder::place(Yaml value, const std::string& anchor) {
  if (!anchor.empty()) count(anchors_[anchor] = value, open_.size(), value.line);
  if (!open_.empty()) return open_.back().first.items.push_back(std::move(value));
  if (value.is_null()) return;
  if (!document_.is_null())
    refuse(name_, "line {}: a second YAML document starts; keep one", value.line);
  document_ = std::move(value);
}

void YamlBuilder::add(Yaml value, const std::string& anchor) {
  count(value, open_.size(), value.line);
  place(std::move(value), anchor);
}

void YamlBuilder::add_alias(const std::string& anchor, std::size_t line) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    refuse(name_,
           "line {}: not valid YAML (an alias names no value that has ended before it); fix it "
           "there, and quote text that starts with '*'",
           line);
  }
  count(found->second, open_.size(), line);
  place(found->second, "");
}

void YamlBuilder::open(Yaml empty, const std::string& anchor) {
  count(empty, open_.size(), empty.line);
  open_.emplace_back(std::move(empty), anchor);
}

void YamlBuilder::close() {
  auto [value, anchor] = std::move(open_.back());
  open_.pop_back();
  if (value.is_map()) pair_up(value);
  place(std::move(value), anchor);
}

/// Separates a map's keys from its values, which until now alternate in `items`.
void YamlBuilder::pair_up(Yaml& map) const {
  constexpr std::size_t kMaxKeys = 10'000;  // Maps are searched in order.
  std::vector<Yaml> in_turns = std::exchange(map.items, {}), merged;
  std::set<std::string> seen;
  for (std::size_t i = 0; i + 1 < in_turns.size(); i += 2) {
    Yaml &key = in_turns[i], &item = in_turns[i + 1];
    if (key.kind == Yaml::Kind::plain && key.scalar == "<<") {
      merged = item.is_list() ? std::move(item.items) : std::vector{std::move(item)};
      continue;
    }
    if (key.is_scalar() && !seen.insert(key.scalar).second) {
      refuse(name_, "line {}: the key '{}' appears twice; remove one", key.line,
             excerpt(key.scalar));
    }
    map.keys.push_back(std::move(key));
    map.items.push_back(std::move(item));
  }
  for (Yaml& defaults : merged) {
    for (std::size_t i = 0; i < defaults.keys.size(); ++i) {
      if (!seen.insert(defaults.keys[i].scalar).second) continue;
      map.keys.push_back(std::move(defaults.keys[i]));
      map.items.push_back(std::move(defaults.items[i]));
    }
  }
  if (map.keys.size() > kMaxKeys) {
    refuse(name_, "line {}: a map passes the limit of {} keys; check that it is the right file",
           map.line, kMaxKeys);
  }
}

}  // namespace imf
