#include "serial/yaml_io.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

// yaml-cpp writes these characters unescaped, and YAML 1.1 readers reject them or take them as line
// ends.
bool needs_escapes(std::string_view text) {
  return std::ranges::any_of(code_points(text), [](char32_t c) {
    return c == 0x7f || c == 0x85 || c == 0x2028 || c == 0x2029;
  });
}

/// yaml-cpp would write U+FFFD for these.
bool is_noncharacter(char32_t c) { return (c & 0xfffeU) == 0xfffe || (c >= 0xfdd0 && c <= 0xfdef); }

/// The scalars that we spell ourselves, keyed by the word that stands in for each.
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
