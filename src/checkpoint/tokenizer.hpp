// The checkpoint's own tokenizer, as far as it differs from the plain bytes that runtimes feed.
#pragma once

#include <bitset>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/folder.hpp"
#include "format/tokens.hpp"
#include "support/json_fwd.hpp"

namespace imf {

struct AddedToken {
  std::string text;
  int id = 0;
  bool lstrip = false, rstrip = false, single_word = false;
};

/// Follows transformers' ByT5Tokenizer.
class Tokenizer {
 public:
  /// The one that has no files: <pad>, </s>, <unk> and 125 sentinels.
  Tokenizer();
  /// Reads the folder's tokenizer files.
  explicit Tokenizer(Folder& folder);

  /// Without the end token.
  [[nodiscard]] Tokens encode(std::string_view text) const;
  /// The first part of `text` that becomes one id and not its bytes; null if there is none.
  [[nodiscard]] const AddedToken* first_added(std::string_view text) const;
  /// The added tokens that ByT5 itself lacks, by id.
  [[nodiscard]] std::vector<AddedToken> own_tokens() const;

 private:
  struct Piece {
    std::string_view text;
    const AddedToken* token = nullptr;
  };

  void add(AddedToken token);
  void add_special_tokens(const Json& settings);
  [[nodiscard]] const AddedToken* token_at(std::string_view text) const;
  [[nodiscard]] std::vector<Piece> split(std::string_view text) const;

  std::map<std::string, AddedToken, std::less<>> tokens_;
  std::set<std::size_t, std::greater<>> lengths_;
  std::bitset<256> first_bytes_;
  bool keeps_tokens_whole_ = true;
};

bool has_tokenizer_files(Folder& folder);

}  // namespace imf
