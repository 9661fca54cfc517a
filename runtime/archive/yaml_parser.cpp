// Parses a zip's YAML with libyaml, which the Ruby runtime also uses.
#include <yaml.h>

#include <algorithm>
#include <array>
#include <memory>

#include "archive/yaml_builder.hpp"
#include "base/errors.hpp"

namespace imf {
namespace {

std::string text_at(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

[[noreturn]] void refuse_yaml(const yaml_parser_t& parser, std::string_view bytes,
                              const std::string& name) {
  if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  if (parser.error == YAML_READER_ERROR) {
    refuse(name, "line {} is not UTF-8 text ({}); save it as UTF-8, without control characters",
           1 + std::ranges::count(bytes.substr(0, parser.problem_offset), '\n'), parser.problem);
  }
  refuse(name, "line {}: not valid YAML ({}); fix it there, and quote text that holds ':' or '#'",
         parser.problem_mark.line + 1, parser.problem);
}

/// The event starts a scalar, a list or a map.
void add_value(const yaml_event_t& event, YamlBuilder& builder) {
  const auto& scalar = event.data.scalar;  // Lists and maps start with the same two fields.
  const std::string anchor = text_at(scalar.anchor), tag = text_at(scalar.tag);
  const bool is_text = tag == "!" || tag == YAML_STR_TAG;
  Yaml value{.tag = is_text ? "" : tag, .line = event.start_mark.line + 1};
  if (event.type != YAML_SCALAR_EVENT) {
    value.kind = event.type == YAML_MAPPING_START_EVENT ? Yaml::Kind::map : Yaml::Kind::list;
    return builder.open(std::move(value), anchor);
  }
  constexpr std::array kNulls{"", "~", "null", "Null", "NULL"};
  const bool is_plain = !is_text && (scalar.style == YAML_PLAIN_SCALAR_STYLE || !tag.empty());
  const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  if (!is_plain || !tag.empty() || std::ranges::count(kNulls, text) == 0) {
    value.kind = is_plain ? Yaml::Kind::plain : Yaml::Kind::quoted;
    value.scalar = text;
  }
  builder.add(std::move(value), anchor);
}

}  // namespace

Yaml parse_yaml(std::string_view bytes, const std::string& name) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser,
                                                                            yaml_parser_delete);
  if (bytes.empty()) return {};
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(bytes.data()),
                               bytes.size());
  for (YamlBuilder builder(name);;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) refuse_yaml(parser, bytes, name);
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> held(&event,
                                                                           yaml_event_delete);
    switch (event.type) {
      case YAML_STREAM_END_EVENT:
        return builder.take();
      case YAML_ALIAS_EVENT:
        builder.add_alias(text_at(event.data.alias.anchor), event.start_mark.line + 1);
        break;
      case YAML_SCALAR_EVENT:
      case YAML_SEQUENCE_START_EVENT:
      case YAML_MAPPING_START_EVENT:
        add_value(event, builder);
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        builder.close();
        break;
      default:
        break;
    }
  }
}

}  // namespace imf
