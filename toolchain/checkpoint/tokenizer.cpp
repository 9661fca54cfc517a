#include "checkpoint/tokenizer.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "serial/json_file.hpp"

namespace imf {
namespace {

constexpr std::array kFiles{"tokenizer_config.json", "added_tokens.json"};
constexpr std::array<std::pair<const char*, const char*>, 3> kSpecialTokens{
    {{"pad_token", "<pad>"}, {"eos_token", "</s>"}, {"unk_token", "<unk>"}}};
constexpr int kSentinels = 125;
constexpr int kMostSentinels = 1024;
constexpr std::string_view kSentinelStart = "<extra_id_";

/// A token is saved as its text, or as an object with its flags.
AddedToken parse_token(const Json& saved, int id, bool strips = false) {
  if (saved.is_string()) return {saved.get<std::string>(), id, strips, strips, false};
  return {text_member(saved, "content"), id, member(saved, "lstrip") == true,
          member(saved, "rstrip") == true, member(saved, "single_word") == true};
}

int parse_id(const std::string& digits, const fs::path& file) {
  if (!is_digits(digits) || digits.size() > 9)
    refuse(file, "'{}' is not a token's id; save the tokenizer again", excerpt(digits));
  return std::stoi(digits);
}

}  // namespace

bool has_tokenizer_files(Folder& folder) {
  return std::ranges::any_of(kFiles, [&](const char* file) { return folder.has(file); });
}

Tokenizer::Tokenizer() { add_special_tokens({}); }

Tokenizer::Tokenizer(Folder& folder) {
  const std::optional<fs::path> path = folder.use(kFiles[0]);
  const Json settings = path ? read_json_object(*path) : Json();
  if (member(settings, "split_special_tokens") == true) return;
  if (const Json& by_id = member(settings, "added_tokens_decoder"); by_id.is_object()) {
    for (const auto& [id, token] : by_id.items()) add(parse_token(token, parse_id(id, *path)));
  } else if (const std::optional<fs::path> legacy = folder.use(kFiles[1])) {
    const Json by_text = read_json_object(*legacy);
    for (const auto& [text, id] : by_text.items()) add({text, parse_id(dump_json(id), *legacy)});
  }
  add_special_tokens(settings);
}

void Tokenizer::add_special_tokens(const Json& settings) {
  for (int id = 0; const auto& [key, usual] : kSpecialTokens) {
    const Json& saved = member(settings, key);
    add(parse_token(saved.is_null() ? Json(usual) : saved, id++, true));
  }
  Json further = member(settings, "additional_special_tokens");
  if (!further.is_array()) {
    further = Json::array();
    const Json& count = member(settings, "extra_ids");
    const int sentinels = count.is_number_integer() ? count.get<int>() : kSentinels;
    for (int i = 0; i < std::min(sentinels, kMostSentinels); ++i)
      further.push_back(fmt::format("{}{}>", kSentinelStart, i));
  }
  // A token without an id takes the next one after the bytes and the tokens so far.
  for (const Json& saved : further) add(parse_token(saved, 256 + static_cast<int>(tokens_.size())));
}

std::vector<AddedToken> Tokenizer::own_tokens() const {
  std::vector<AddedToken> own;
  for (const auto& [text, token] : tokens_) {
    if (token.id >= kFirstByteToken && !text.starts_with(kSentinelStart)) own.push_back(token);
  }
  std::ranges::sort(own, {}, &AddedToken::id);
  return own;
}

}  // namespace imf
