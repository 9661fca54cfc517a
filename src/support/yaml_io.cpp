// Between Yaml values and text, through yaml-cpp.
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "support/transcoder.hpp"
#include "support/yaml.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr int kMaxDepth = 64;
constexpr std::size_t kMaxKeys = 10'000;  // Maps are searched in order.
constexpr std::size_t kMaxExpandedBytes = 64 << 20;

/// Copies yaml-cpp's graph of nodes into a tree. Aliases can make that huge, or endless.
class Expander {
 public:
  explicit Expander(std::string name) : name_(std::move(name)) {}

  Yaml expand(const YAML::Node& node, int depth) {
    Yaml value;
    value.line = node.Mark().line + 1;
    bytes_ += sizeof(Yaml) + (node.IsScalar() ? node.Scalar().size() : 0);
    if (depth > kMaxDepth || bytes_ > kMaxExpandedBytes) {
      refuse(name_,
             "line {}: passes the limits of {} levels and {} MiB with aliases expanded; "
             "simplify it",
             value.line, kMaxDepth, kMaxExpandedBytes >> 20U);
    }
    const bool is_quoted = node.Tag() == "!" || node.Tag() == "tag:yaml.org,2002:str";
    if (!is_quoted && node.Tag() != "?") value.tag = node.Tag();
    if (node.IsScalar()) {
      value.kind = is_quoted ? Yaml::Kind::quoted : Yaml::Kind::plain;
      value.scalar = repair_utf8(node.Scalar());
    } else if (node.IsSequence()) {
      value.kind = Yaml::Kind::list;
      for (const YAML::Node& item : node) value.items.push_back(expand(item, depth + 1));
    } else if (node.IsMap()) {
      value.kind = Yaml::Kind::map;
      expand_map(node, depth, value);
    }
    return value;
  }

 private:
  void expand_map(const YAML::Node& node, int depth, Yaml& map) {
    std::set<std::string> seen;
    std::vector<Yaml> merged;
    for (const auto& entry : node) {
      Yaml key = expand(entry.first, depth + 1);
      Yaml item = expand(entry.second, depth + 1);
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

  std::string name_;
  std::size_t bytes_ = 0;
};

// yaml-cpp writes these as they are, and YAML 1.1 readers reject them or take them as line ends.
bool needs_escapes(std::string_view text) {
  return std::ranges::any_of(code_points(text), [](char32_t c) {
    return c == 0x7f || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff;
  });
}

void emit(YAML::Emitter& out, const Yaml& value) {
  if (!value.tag.empty()) out << YAML::VerbatimTag(value.tag);
  if (value.is_null()) {
    out << YAML::Null;
  } else if (value.is_scalar()) {
    const bool escape = needs_escapes(value.scalar);
    if (escape) out << YAML::EscapeNonAscii;
    if (escape || value.kind == Yaml::Kind::quoted) out << YAML::DoubleQuoted;
    out << value.scalar;
  } else {
    if (value.items.empty()) out << YAML::Flow;
    out << (value.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      if (value.is_map()) emit(out, value.keys[i]);
      emit(out, value.items[i]);
    }
    out << (value.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

OrderedJson to_json(const Yaml& value) {
  if (value.is_null()) return nullptr;
  if (value.reads_as_text()) return value.scalar;
  if (value.is_scalar()) {
    const std::string lower = ascii_lower(value.scalar);
    if (lower == "true" || lower == "yes" || lower == "on") return true;
    if (lower == "false" || lower == "no" || lower == "off") return false;
    OrderedJson number = OrderedJson::parse(value.scalar, nullptr, false);
    return number.is_number() ? number : OrderedJson(value.scalar);
  }
  OrderedJson json = value.is_map() ? OrderedJson::object() : OrderedJson::array();
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    (value.is_map() ? json[value.keys[i].scalar] : json[i]) = to_json(value.items[i]);
  }
  return json;
}

}  // namespace

Yaml parse_yaml(std::string_view bytes, const std::string& name) {
  const std::string text = text_of_file(bytes, name);
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    refuse(name, "line {}: not valid YAML ({}); fix it there, and quote text that holds ':' or '#'",
           error.mark.line + 1, excerpt(error.msg));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) {
    refuse(name, "line {}: a second YAML document starts; keep one", documents[1].Mark().line + 1);
  }
  return documents.empty() ? Yaml() : Expander(name).expand(documents[0], 0);
}

Yaml read_yaml_map(const fs::path& path) {
  Yaml value = parse_yaml(read_file(path, kMaxYamlBytes), path);
  if (!value.is_map()) refuse(path, "is not a YAML map; write it as 'key: value' lines");
  return value;
}

std::string emit_yaml(const Yaml& value) {
  YAML::Emitter out;
  emit(out, value);
  if (!out.good()) throw InputError("cannot write YAML: " + out.GetLastError());
  return std::string(out.c_str()) + "\n";
}

std::string emit_yaml_file(const Yaml& value, const std::string& name) {
  std::string text = emit_yaml(value);
  if (text.size() > kMaxYamlBytes) {
    refuse(name, "would take {} bytes with its aliases expanded, over the limit of {}; shorten it",
           text.size(), kMaxYamlBytes);
  }
  parse_yaml(text, name);
  return text;
}

std::string yaml_to_json(const Yaml& value) { return dump_json(to_json(value)); }

}  // namespace imf
