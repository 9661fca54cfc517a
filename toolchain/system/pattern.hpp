// Regular expressions, through PCRE2. Like Python's, and unlike RE2's, they can look ahead.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace imf {

/// Matches bytes, not characters. Safe on any number of threads.
class Pattern {
 public:
  /// Throws InputError for an expression that cannot be read.
  explicit Pattern(const std::string& expression);

  /// Whether the pattern matches all of `text`. It never backtracks, so no user's pattern can run
  /// forever. Throws InputError for a pattern that needs backtracking, such as a back reference.
  [[nodiscard]] bool matches(std::string_view text) const;
  /// The first match in `text`, followed by its groups. Empty if there is none.
  [[nodiscard]] std::vector<std::string_view> search(std::string_view text) const;

 private:
  struct Code;
  std::shared_ptr<const Code> code_;
};

}  // namespace imf
