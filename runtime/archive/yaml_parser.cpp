// From text to Yaml values, through libyaml.
#include <yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "archive/yaml.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr int kMaxYamlDepth = 64;
constexpr std::size_t kMaxKeys = 10'000;  // Maps are searched in order.
constexpr std::size_t kMaxExpandedBytes = 64 << 20;

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start < text.size(); start += lines.back().size() + 1)
    lines.push_back(text.substr(start, text.find('\n', start) - start));
  return lines;
}

/// libyaml takes a tab for indentation even on a line that is blank, or only a comment.
std::string without_idle_tabs(std::string_view bytes) {
  std::string text(bytes);
  if (!is_utf8(text)) return text;
  for (const std::string_view line : lines_of(bytes)) {
    if (!trim(line).empty() && !(line.starts_with('\t') && trim(line).starts_with('#'))) continue;
    const auto start = text.begin() + (line.data() - bytes.data());
    std::replace(start, start + std::min(line.find('#'), line.size()), '\t', ' ');
  }
  return text;
}

/// Builds a tree from libyaml's events. Aliases can make that huge, or endless.
class YamlParser {
 public:
  YamlParser(std::string_view bytes, const std::string& name)
      : text_(without_idle_tabs(bytes)), name_(name) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()),
                                 text_.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Yaml only_document() {
    Yaml document;
    for (yaml_event_type_t type{}; (type = next_event()) != YAML_STREAM_END_EVENT;) {
      if (type != YAML_DOCUMENT_START_EVENT) continue;
      next_event();
      Yaml value = read_value(0);
      if (value.is_null()) continue;
      if (!document.is_null())
        refuse(name_, "line {}: a second YAML document starts; keep one", value.line);
      document = std::move(value);
    }
    return document;
  }

 private:
  static std::string text_of(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  }

  yaml_event_type_t next_event() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      refuse(name_, "line {} is not text ({}); save it as UTF-8, without control characters",
             1 + std::ranges::count(text_.substr(0, parser_.problem_offset), '\n'),
             parser_.problem);
    }
    // The parser may notice only on the next line.
    const std::size_t line = parser_.problem_mark.line + 1;
    refuse_pasted_yaml(text_, name_, line - 1, line);
    refuse(name_,
           "line {}: not valid YAML ({}); fix it there, and quote text that holds ':' or '#'", line,
           parser_.problem);
  }

  /// Counts a value and all that it holds against the limits.
  void count(const Yaml& value, int depth) {
    bytes_ += sizeof(Yaml) + value.scalar.size() + value.tag.size();
    if (depth > kMaxYamlDepth || bytes_ > kMaxExpandedBytes) {
      refuse(name_,
             "line {}: passes the limits of {} levels and {} MiB with aliases expanded; "
             "simplify it",
             event_.start_mark.line + 1, kMaxYamlDepth, kMaxExpandedBytes >> 20U);
    }
    for (const Yaml& key : value.keys) count(key, depth + 1);
    for (const Yaml& item : value.items) count(item, depth + 1);
  }

  Yaml read_alias(int depth) {
    const std::string anchor = text_of(event_.data.alias.anchor);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      refuse(name_,
             "line {}: not valid YAML (no value before it ends with the anchor &{}); fix it there, "
             "and quote text that starts with '*'",
             event_.start_mark.line + 1, excerpt(anchor));
    }
    count(found->second, depth);
    return found->second;
  }

  /// The value that starts with the current event.
  Yaml read_value(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
    // Lists and maps start with the same two fields.
    const auto& scalar = event_.data.scalar;
    const std::string anchor = text_of(scalar.anchor), tag = text_of(scalar.tag);
    const bool is_text = tag == "!" || tag == YAML_STR_TAG;
    Yaml value{.tag = is_text ? "" : tag, .line = event_.start_mark.line + 1};
    if (event_.type == YAML_SCALAR_EVENT) {
      const bool is_plain = !is_text && (scalar.style == YAML_PLAIN_SCALAR_STYLE || !tag.empty());
      const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
      constexpr std::array kNulls{"", "~", "null", "Null", "NULL"};
      if (!is_plain || !tag.empty() || std::ranges::count(kNulls, text) == 0) {
        value.kind = is_plain ? Yaml::Kind::plain : Yaml::Kind::quoted;
        value.scalar = text;
      }
    }
    count(value, depth);
    if (event_.type == YAML_SEQUENCE_START_EVENT) {
      value.kind = Yaml::Kind::list;
      while (next_event() != YAML_SEQUENCE_END_EVENT) value.items.push_back(read_value(depth + 1));
    } else if (event_.type == YAML_MAPPING_START_EVENT) {
      value.kind = Yaml::Kind::map;
      read_map(depth, value);
    }
    if (!anchor.empty()) count(anchors_[anchor] = value, depth);
    return value;
  }

  void read_map(int depth, Yaml& map) {
    std::set<std::string> seen;
    std::vector<Yaml> merged;
    while (next_event() != YAML_MAPPING_END_EVENT) {
      Yaml key = read_value(depth + 1);
      next_event();
      Yaml item = read_value(depth + 1);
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

  std::string text_;
  const std::string& name_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Yaml> anchors_;
  std::size_t bytes_ = 0;
};

}  // namespace

void refuse_pasted_yaml(std::string_view text, const std::string& name, std::size_t first,
                        std::size_t last) {
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (number < first || number > last) continue;
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != line.npos &&
        !trim(line).empty())
      refuse(name, "line {}: is indented with a tab, which YAML does not allow; use spaces",
             number);
    if (line.starts_with("```"))
      refuse(name, "line {}: is Markdown's fence, and no YAML; remove such lines", number);
    const std::size_t colon = line.find(':');
    if (colon != line.npos ? line.substr(0, colon + 3).find(kNoBreakSpace) != line.npos
                           : line.starts_with(kNoBreakSpace))
      refuse(name,
             "line {}: has a no-break space (U+00A0) where YAML needs a plain one; type it again",
             number);
  }
}

Yaml parse_yaml(std::string_view bytes, const std::string& name) {
  return YamlParser(bytes, name).only_document();
}

}  // namespace imf
