// YAML files as people write them.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <ranges>
#include <sstream>

#include "archive/yaml_builder.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "serial/yaml_io.hpp"
#include "system/transcoder.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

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
void refuse_pasted_faults(std::string_view text, const std::string& name, std::size_t first,
                          std::size_t last) {
  std::size_t number = 0;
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

/// A no-break space can also leave the YAML valid, with a key that nobody reads.
void refuse_spaced_keys(const Yaml& value, std::string_view text, const std::string& name) {
  for (const Yaml& key : value.keys) {
    if (key.scalar.starts_with(kNoBreakSpace) || key.scalar.ends_with(kNoBreakSpace) ||
        key.scalar.find(fmt::format(":{}", kNoBreakSpace)) != std::string::npos)
      refuse_pasted_faults(text, name, key.line, key.line);
  }
  for (const Yaml& item : value.items) refuse_spaced_keys(item, text, name);
}

struct YamlEvents final : YAML::EventHandler {
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  explicit YamlEvents(const std::string& name) : builder(name) {}

  static std::string name_of(Anchor anchor) {
    return anchor != YAML::NullAnchor ? std::to_string(anchor) : "";
  }
  static Yaml start(Yaml::Kind kind, const Mark& mark, const std::string& tag) {
    const bool is_text = tag == "!" || tag == "tag:yaml.org,2002:str";
    return {.kind = is_text && kind == Yaml::Kind::plain ? Yaml::Kind::quoted : kind,
            .tag = is_text || tag == "?" ? "" : tag,
            .line = static_cast<std::size_t>(mark.line) + 1};
  }

  void OnDocumentStart(const Mark& mark) override { document_start = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, Anchor anchor) override {
    builder.add(start(Yaml::Kind::null, mark, ""), name_of(anchor));
  }
  void OnAlias(const Mark& mark, Anchor anchor) override {
    builder.add_alias(name_of(anchor), mark.line + 1);
  }
  void OnScalar(const Mark& mark, const std::string& tag, Anchor anchor,
                const std::string& text) override {
    Yaml value = start(Yaml::Kind::plain, mark, tag);
    value.scalar = with_whole_escapes(text);
    builder.add(std::move(value), name_of(anchor));
  }
  void OnSequenceStart(const Mark& mark, const std::string& tag, Anchor anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    builder.open(start(Yaml::Kind::list, mark, tag), name_of(anchor));
  }
  void OnMapStart(const Mark& mark, const std::string& tag, Anchor anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    builder.open(start(Yaml::Kind::map, mark, tag), name_of(anchor));
  }
  void OnSequenceEnd() override { builder.close(); }
  void OnMapEnd() override { builder.close(); }

  YamlBuilder builder;
  Mark document_start;
};

}  // namespace

Yaml parse_yaml_file(std::string_view bytes, const std::string& name) {
  const std::string text = text_of_file(bytes, name);
  std::istringstream stream(text);
  YamlEvents events(name);
  try {
    // At a stray comma, yaml-cpp would give empty documents for ever.
    constexpr int kMostDocuments = 64;
    YAML::Parser parser(stream);
    for (int count = 0; parser.HandleNextDocument(events);) {
      if (++count > kMostDocuments)
        throw YAML::ParserException(events.document_start, "a stray comma, or too many documents");
    }
  } catch (const YAML::Exception& error) {
    // The parser may notice only on the next line.
    refuse_pasted_faults(text, name, error.mark.line, error.mark.line + 1);
    refuse(name, "line {}: not valid YAML ({}); fix it there, and quote text that holds ':' or '#'",
           error.mark.line + 1, excerpt(error.msg));
  }
  return events.builder.take();
}

Yaml parse_yaml_map(std::string_view text, const std::string& name) {
  Yaml value = parse_yaml_file(text, name);
  refuse_spaced_keys(value, text, name);
  if (value.is_scalar()) refuse_pasted_faults(text, name, value.line, value.line);
  if (!value.is_map()) refuse(name, "is not a YAML map; write it as 'key: value' lines");
  return value;
}

Yaml read_yaml_map(const fs::path& path) {
  return parse_yaml_map(read_text_file(path, kMaxYamlBytes), path);
}

}  // namespace imf
