#include "t5/added_tokens.hpp"

#include "unicode/characters.hpp"

namespace imf {
namespace {

/// Python's str.lstrip and str.rstrip.
std::string without_spaces(std::string_view text, bool left, bool right) {
  std::u32string points = code_points(text.substr(left ? end_of_run(text, 0, is_python_space) : 0));
  while (right && !points.empty() && is_python_space(points.back())) points.pop_back();
  return to_utf8(points);
}

}  // namespace

void AddedTokens::add(AddedToken token) {
  if (token.text.empty() || tokenize(token.text) == Tokens{token.id, kEndToken}) return;
  lengths_.insert(token.text.size());
  first_bytes_.set(static_cast<unsigned char>(token.text[0]));
  tokens_.try_emplace(token.text, token);
}

const AddedToken* AddedTokens::token_at(std::string_view text) const {
  if (!first_bytes_[static_cast<unsigned char>(text[0])]) return nullptr;
  for (const std::size_t length : lengths_) {
    if (const auto found = tokens_.find(text.substr(0, length)); found != tokens_.end())
      return &found->second;
  }
  return nullptr;
}

// Plain text and tokens alternate, with plain text, perhaps empty, at both ends.
std::vector<AddedTokens::Piece> AddedTokens::split(std::string_view text) const {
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

Tokens AddedTokens::encode(std::string_view text) const {
  const std::vector<Piece> pieces = split(text);
  Tokens ids;
  for (std::size_t i = 0; i < pieces.size(); i += 2) {
    const AddedToken* before = i > 0 ? pieces[i - 1].token : nullptr;
    const AddedToken* after = i + 1 < pieces.size() ? pieces[i + 1].token : nullptr;
    const Tokens bytes = tokenize(without_spaces(
        pieces[i].text, before != nullptr && before->rstrip, after != nullptr && after->lstrip));
    ids.insert(ids.end(), bytes.begin(), bytes.end() - 1);
    if (after != nullptr) ids.push_back(after->id);
  }
  return ids;
}

const AddedToken* AddedTokens::first_added(std::string_view text) const {
  const std::vector<Piece> pieces = split(text);
  return pieces.size() > 1 ? pieces[1].token : nullptr;
}

}  // namespace imf
