// Text that a checkpoint's tokenizer turns into one id, and not into its bytes.
#pragma once

#include <bitset>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "t5/tokens.hpp"

namespace imf {

struct AddedToken {
  std::string text;
  int id = 0;
  bool lstrip = false, rstrip = false, single_word = false;
  bool operator==(const AddedToken&) const = default;
};

/// Follows transformers' ByT5Tokenizer.
class AddedTokens {
 public:
  /// If two tokens have the same text, the first wins.
  void add(AddedToken token);

  /// Without the end token.
  [[nodiscard]] Tokens encode(std::string_view text) const;
  /// The first part of `text` that becomes one id and not its bytes; null if there is none.
  [[nodiscard]] const AddedToken* first_added(std::string_view text) const;

 protected:
  std::map<std::string, AddedToken, std::less<>> tokens_;

 private:
  struct Piece {
    std::string_view text;
    const AddedToken* token = nullptr;
  };

  [[nodiscard]] const AddedToken* token_at(std::string_view text) const;
  [[nodiscard]] std::vector<Piece> split(std::string_view text) const;

  std::set<std::size_t, std::greater<>> lengths_;
  std::bitset<256> first_bytes_;
};

}  // namespace imf
