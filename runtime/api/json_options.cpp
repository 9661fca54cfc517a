#include "api/json_options.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/json.hpp"

namespace imf {
namespace {

[[noreturn]] void refuse_key(const std::string& key, const std::vector<std::string_view>& known) {
  throw UsageError(
      fmt::format("unknown key \"{}\"; use any of {}", excerpt(key, 60), fmt::join(known, ", ")));
}

OptionValue value_of(const JsonMember& member, const DecodingOption& option,
                     const std::optional<ClientLimits>& limits) {
  if (option.is<bool>()) return member.flag();
  if (option.is<Lexicon>()) return member.lexicon();
  if (!option.is_number() || (option.takes_auto() && member.value == "auto")) return member.text();
  // Without limits, the library's own rules say what is too much.
  if (!limits) return member.number(0, INT32_MAX);
  return member.number(1, option.name == "max_len"  ? limits->max_len
                          : option.name == "window" ? limits->window
                                                    : limits->beam);
}

}  // namespace

Json parse_json_object(std::string_view json, const std::string& name) try {
  Json object = parse_json(json, name);
  if (object.is_object()) return object;
  throw UsageError(name, "is not a JSON object; write it as {\"key\": value}");
} catch (const InputError& error) {
  // The parser's own words stand in brackets, and the fix that follows them is for a file.
  const std::string cause = error.cause().substr(0, error.cause().rfind("; "));
  const std::size_t open = cause.find('(');
  throw UsageError(name, "is not a JSON object in UTF-8 " +
                             (open != cause.npos ? cause.substr(open) : "(" + cause + ")"));
}

void JsonMember::refuse(std::string_view wanted) const {
  throw UsageError(fmt::format("\"{}\" must be {}", key, wanted));
}

std::string JsonMember::text() const {
  if (!value.is_string()) refuse("a string");
  return value;
}

bool JsonMember::flag() const {
  if (!value.is_boolean()) refuse("true or false");
  return value;
}

std::uint64_t JsonMember::number(std::uint64_t least, std::uint64_t most) const {
  if (value.is_number_unsigned() && value >= least && value <= most) return value;
  refuse(most == INT32_MAX ? "a whole number"
                           : fmt::format("a whole number from {} to {}", least, most));
}

Lexicon JsonMember::lexicon() const {
  constexpr std::string_view kWanted =
      R"(an object of words with their answers, as in {"word": "answer"})";
  if (!value.is_object()) refuse(kWanted);
  std::vector<Lexicon::Entry> entries;
  entries.reserve(value.size());
  for (const auto& [word, answer] : value.get_ref<const Json::object_t&>()) {
    if (!answer.is_string()) refuse(kWanted);
    entries.push_back({word, answer});
  }
  return Lexicon(std::move(entries));
}

TranslateOptions decoding_options_in(const Json& object,
                                     const std::vector<std::string_view>& own_keys,
                                     const std::optional<ClientLimits>& limits) {
  std::vector<std::string_view> known = own_keys;
  for (const DecodingOption& option : kDecodingOptions) {
    if (!limits || !option.is_local) known.push_back(option.name);
  }
  require_known_keys(object, known);
  OptionValues values;
  for (const auto& [key, value] : object.items()) {
    const DecodingOption* option = find_decoding_option(key);
    if (option != nullptr && !value.is_null())
      values[key] = value_of({key, value}, *option, limits);
  }
  return decoding_options(values);
}

void require_known_keys(const Json& object, const std::vector<std::string_view>& known) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(known, key) == 0) refuse_key(key, known);
  }
}

std::string optional_text(const Json& object, const std::string& key, const std::string& usual) {
  const Json& value = member(object, key);
  return value.is_null() ? usual : JsonMember{key, value}.text();
}

ModelOptions model_options_in(const Json& object, std::vector<std::string_view> own_keys) {
  own_keys.insert(own_keys.begin(), {"threads", "lexicon"});
  require_known_keys(object, own_keys);
  ModelOptions options;
  for (const auto& [key, value] : object.items()) {
    const JsonMember member{key, value};
    if (value.is_null()) continue;
    if (key == "threads") options.threads = static_cast<int>(member.number(0, INT32_MAX));
    if (key == "lexicon") options.lexicon = member.lexicon();
  }
  return options;
}

}  // namespace imf
