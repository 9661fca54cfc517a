// The checkpoint's own tokenizer, as far as it differs from the plain bytes that runtimes feed.
#pragma once

#include <vector>

#include "base/json_fwd.hpp"
#include "hub/folder.hpp"
#include "t5/added_tokens.hpp"

namespace imf {

class Tokenizer : public AddedTokens {
 public:
  /// Makes the default tokenizer, which has no files: <pad>, </s>, <unk> and 125 sentinels.
  Tokenizer();
  /// Reads the folder's tokenizer files.
  explicit Tokenizer(Folder& folder);

  /// The added tokens that ByT5 itself lacks, by id.
  [[nodiscard]] std::vector<AddedToken> own_tokens() const;

 private:
  void add_special_tokens(const Json& settings);
};

bool has_tokenizer_files(Folder& folder);

}  // namespace imf
