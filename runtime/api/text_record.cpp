#include "api/text_record.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

/// A list's items are joined, so that people may write either form.
std::string words_of(const Yaml& value) {
  std::string words = value.scalar;
  for (const Yaml& item : value.items) words += (words.empty() ? "" : ", ") + item.scalar;
  return words;
}

template <typename Choice>
std::optional<Choice> choice_in(const Yaml& value, std::initializer_list<Choice> choices) {
  const auto found = std::ranges::find(choices, ascii_lower(value.scalar),
                                       [](Choice choice) { return name_of(choice); });
  return found == choices.end() ? std::nullopt : std::optional(*found);
}

/// Reads one key. Returns the rule that its value must meet, or nothing for an unknown key.
std::optional<std::string> read_text_key(const std::string& key, const Yaml& value,
                                         TextRecord& record) {
  const auto rule = [](const auto& field, std::string_view wanted) {
    return std::string(field ? "" : wanted);
  };
  const std::string word = ascii_lower(value.scalar);
  if (key == "unit") {
    record.unit = choice_in(value, {Unit::word, Unit::line, Unit::row});
    return rule(record.unit, "word, line or row");
  }
  if (key == "scripts") {
    if (!value.is_map()) record.scripts = scripts_named(words_of(value));
    return rule(record.scripts, "a list of ISO 15924 codes, as in [Cyrl, Grek]");
  }
  if (key == "normal_form") {
    using enum Normalization;
    record.normal_form = choice_in(value, {nfc, nfd, none});
    return rule(record.normal_form, "nfc, nfd or none");
  }
  if (key == "adds_marks") {
    if (word == "true" || word == "yes" || word == "on") record.adds_marks = true;
    if (word == "false" || word == "no" || word == "off") record.adds_marks = false;
    return rule(record.adds_marks, "true or false");
  }
  if (key == "longest") {
    if (is_digits(word) && value.number() >= 4 && value.number() <= kMaxInputBytes)
      record.longest = std::stoul(word);
    return rule(record.longest, fmt::format("a number of bytes from 4 to {}", kMaxInputBytes));
  }
  if (key != "in_words" && key != "at_word_ends") return std::nullopt;
  constexpr std::size_t kMostBytes = 1024;
  std::optional<std::u32string>& characters =
      key == "in_words" ? record.in_words : record.at_word_ends;
  if (value.is_scalar() && word.size() <= kMostBytes) characters = code_points(value.scalar);
  return rule(characters, R"(one text of a few characters, and no list, as in "'-")");
}

}  // namespace

TextRecord read_text_record(const Yaml& yaml) {
  TextRecord record;
  const auto place = [](const Yaml& at) {
    return at.line > 0 ? fmt::format("line {}: {}", at.line, kTextKey) : kTextKey;
  };
  if (yaml.is_null() && yaml.line > 0)
    record.faults.push_back(place(yaml) + " is empty; indent its keys below it, or remove it");
  if (!yaml.is_null() && !yaml.is_map())
    record.faults.push_back(place(yaml) + " must be a map, as in {unit: word, scripts: [Cyrl]}");
  for (std::size_t i = 0; i < yaml.keys.size(); ++i) {
    const Yaml& key = yaml.keys[i];
    const Yaml& value = yaml.items[i];
    if (value.is_null()) continue;
    const std::optional<std::string> rule = read_text_key(ascii_lower(key.scalar), value, record);
    if (!rule) {
      record.unknown_keys.push_back(fmt::format(
          "{} has no key '{}'; use unit, scripts, normal_form, adds_marks, longest, in_words or "
          "at_word_ends",
          place(key), excerpt(key.scalar)));
    } else if (!rule->empty()) {
      record.faults.push_back(fmt::format("{}.{} is '{}'; it must be {}", place(key), key.scalar,
                                          excerpt(words_of(value)), *rule));
    }
  }
  return record;
}

Yaml to_yaml(const Profile& profile) {
  Yaml yaml = Yaml::map();
  const auto put = [&](const char* key, std::string_view text) {
    yaml.set(key, Yaml::text(std::string(text)));
  };
  put("unit", name_of(profile.unit));
  Yaml scripts = Yaml::list();
  for (const std::string_view script : profile.scripts)
    scripts.items.push_back(Yaml::text(std::string(script)));
  if (!profile.scripts.empty()) yaml.set("scripts", scripts);
  put("normal_form", name_of(profile.normal_form));
  yaml.set("adds_marks",
           {.kind = Yaml::Kind::plain, .scalar = profile.adds_marks ? "true" : "false"});
  if (profile.longest > 0) yaml.set("longest", Yaml::integer(profile.longest));
  if (profile.in_words) put("in_words", to_utf8(*profile.in_words));
  if (!profile.at_word_ends.empty()) put("at_word_ends", to_utf8(profile.at_word_ends));
  return yaml;
}

Yaml authors_text_keys(const Yaml& text, const Yaml& learned) {
  Yaml own = Yaml::map();
  for (std::size_t i = 0; i < text.keys.size(); ++i) {
    const std::string key = ascii_lower(text.keys[i].scalar);
    const bool is_learned = learned.has(key) && words_of(learned[key]) == words_of(text.items[i]);
    if (!is_learned && !text.items[i].is_null()) own.set(key, text.items[i]);
  }
  return own;
}

}  // namespace imf
