#include "checkpoint/tokenizer.hpp"

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "unicode/utf8.hpp"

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

/// Python's str.lstrip and str.rstrip.
std::string stripped(std::string_view text, bool left, bool right) {
  constexpr std::u32string_view kSpace =
      U" \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
      U"\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";
  std::u32string points = code_points(text);
  if (left) points.erase(0, points.find_first_not_of(kSpace));
  if (right) points.erase(points.find_last_not_of(kSpace) + 1);
  return to_utf8(points);
}

}  // namespace

bool has_tokenizer_files(Folder& folder) {
  return std::ranges::any_of(kFiles, [&](const char* file) { return folder.has(file); });
}

Tokenizer::Tokenizer() { add_special_tokens({}); }

Tokenizer::Tokenizer(Folder& folder) {
  const std::optional<fs::path> path = folder.use(kFiles[0]);
  const Json settings = path ? read_json_object(*path) : Json();
  keeps_tokens_whole_ = member(settings, "split_special_tokens") != true;
  if (const Json& by_id = member(settings, "added_tokens_decoder"); by_id.is_object()) {
    for (const auto& [id, token] : by_id.items()) add(parse_token(token, parse_id(id, *path)));
  } else if (const std::optional<fs::path> legacy = folder.use(kFiles[1])) {
    const Json by_text = read_json_object(*legacy);
    for (const auto& [text, id] : by_text.items()) add({text, parse_id(dump_json(id), *legacy)});
  }
  add_special_tokens(settings);
}

void Tokenizer::add(AddedToken token) {
  if (token.text.empty() || tokenize(token.text) == Tokens{token.id, kEndToken}) return;
  lengths_.insert(token.text.size());
  first_bytes_.set(static_cast<unsigned char>(token.text[0]));
  tokens_.try_emplace(token.text, token);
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

const AddedToken* Tokenizer::token_at(std::string_view text) const {
  if (!keeps_tokens_whole_ || !first_bytes_[static_cast<unsigned char>(text[0])]) return nullptr;
  for (const std::size_t length : lengths_) {
    if (const auto found = tokens_.find(text.substr(0, length)); found != tokens_.end())
      return &found->second;
  }
  return nullptr;
}

// Plain text and tokens alternate, with plain text, perhaps empty, at both ends.
std::vector<Tokenizer::Piece> Tokenizer::split(std::string_view text) const {
  std::vector<Piece> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const AddedToken* token = token_at(text.substr(at));
    const std::size_t end = at + (token != nullptr ? token->text.size() : 1);
    const bool is_word =
        (at == 0 || text[at - 1] == ' ') && (end == text.size() || text[end] == ' ');
    if (token != nullptr && (is_word || !token->single_word)) {
      pieces.push_back({text.substr(start, at - start)});
      pieces.push_back({token->text, token});
      start = end;
    }
    at = end;
  }
  pieces.push_back({text.substr(start)});
  return pieces;
}

Tokens Tokenizer::encode(std::string_view text) const {
  const std::vector<Piece> pieces = split(text);
  Tokens ids;
  for (std::size_t i = 0; i < pieces.size(); i += 2) {
    const AddedToken* before = i > 0 ? pieces[i - 1].token : nullptr;
    const AddedToken* after = i + 1 < pieces.size() ? pieces[i + 1].token : nullptr;
    const Tokens bytes = tokenize(stripped(pieces[i].text, before != nullptr && before->rstrip,
                                           after != nullptr && after->lstrip));
    ids.insert(ids.end(), bytes.begin(), bytes.end() - 1);
    if (after != nullptr) ids.push_back(after->id);
  }
  return ids;
}

const AddedToken* Tokenizer::first_added(std::string_view text) const {
  const std::vector<Piece> pieces = split(text);
  return pieces.size() > 1 ? pieces[1].token : nullptr;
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
