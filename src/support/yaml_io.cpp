// Between Yaml values and text, through yaml-cpp.
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "support/digest.hpp"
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

constexpr std::string_view kNoBreakSpace = "\u00a0";

/// yaml-cpp gives `\_` and `\N` as one byte of Latin-1 each.
std::string with_whole_escapes(std::string_view scalar) {
  std::string text;
  for (std::size_t at = 0; at < scalar.size();) {
    const auto [point, bytes] = first_character(scalar.substr(at));
    append_utf8(text, scalar[at] == '\xa0' || scalar[at] == '\x85' ? scalar[at] & 0xff : point);
    at += bytes;
  }
  return text;
}

/// Editors and web pages leave fences, and put look-alikes where YAML needs plain spaces.
void refuse_pasted_faults(std::string_view text, const std::string& name, int first, int last) {
  int number = 0;
  for (const auto range : std::views::split(text, '\n')) {
    const std::string_view line(range.begin(), range.end());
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

/// Such a space can also leave the YAML valid, with a key that nobody reads.
void refuse_spaced_keys(const Yaml& value, std::string_view text, const std::string& name) {
  for (const Yaml& key : value.keys) {
    if (key.scalar.starts_with(kNoBreakSpace) || key.scalar.ends_with(kNoBreakSpace) ||
        key.scalar.find(fmt::format(":{}", kNoBreakSpace)) != std::string::npos)
      refuse_pasted_faults(text, name, key.line, key.line);
  }
  for (const Yaml& item : value.items) refuse_spaced_keys(item, text, name);
}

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
      value.scalar = with_whole_escapes(node.Scalar());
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
    return c == 0x7f || c == 0x85 || c == 0x2028 || c == 0x2029;
  });
}

/// yaml-cpp would write U+FFFD for these.
bool is_noncharacter(char32_t c) { return (c & 0xfffeU) == 0xfffe || (c >= 0xfdd0 && c <= 0xfdef); }

/// Scalars that are spelled here, by the word that stands in for each.
using StandIns = std::map<std::string, std::string>;

void emit(YAML::Emitter& out, const Yaml& value, StandIns& stand_ins) {
  if (!value.tag.empty()) out << YAML::VerbatimTag(value.tag);
  if (value.is_null()) {
    out << YAML::Null;
  } else if (const std::u32string points = code_points(value.scalar);
             std::ranges::any_of(points, is_noncharacter)) {
    std::string spelled = "\"";
    for (const char32_t point : points)
      spelled += fmt::format("\\U{:08X}", static_cast<std::uint32_t>(point));
    out << stand_ins.emplace("x" + sha256(value.scalar), spelled + '"').first->first;
  } else if (value.is_scalar()) {
    const bool escape = needs_escapes(value.scalar);
    if (escape) out << YAML::EscapeNonAscii;
    if (escape || value.kind == Yaml::Kind::quoted) out << YAML::DoubleQuoted;
    out << value.scalar;
  } else {
    if (value.items.empty()) out << YAML::Flow;
    out << (value.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      if (value.is_map()) emit(out, value.keys[i], stand_ins);
      emit(out, value.items[i], stand_ins);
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
    // The parser may notice only on the next line.
    refuse_pasted_faults(text, name, error.mark.line, error.mark.line + 1);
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
  const std::string text = read_text_file(path, kMaxYamlBytes);
  Yaml value = parse_yaml(text, path);
  refuse_spaced_keys(value, text, path);
  if (value.is_scalar()) refuse_pasted_faults(text, path, value.line, value.line);
  if (!value.is_map()) refuse(path, "is not a YAML map; write it as 'key: value' lines");
  return value;
}

std::string emit_yaml(const Yaml& value) {
  YAML::Emitter out;
  StandIns stand_ins;
  emit(out, value, stand_ins);
  if (!out.good()) throw InputError("cannot write YAML: " + out.GetLastError());
  std::string text;
  std::string_view rest = out.c_str();
  for (std::size_t at = 0; !stand_ins.empty() && (at = rest.find('x')) != rest.npos;) {
    const auto found =
        stand_ins.find(std::string(rest.substr(at, stand_ins.begin()->first.size())));
    (text += rest.substr(0, at)) += found != stand_ins.end() ? found->second : "x";
    rest.remove_prefix(at + (found != stand_ins.end() ? found->first.size() : 1));
  }
  return (text += rest) += '\n';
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
