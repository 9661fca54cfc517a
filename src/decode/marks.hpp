// The marks that an input already has, as a plane model's classes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "format/classes.hpp"

namespace imf {

struct MarkedCharacter {
  std::string_view base;  ///< Empty only for marks that start a text.
  std::string_view marks;
};

class MarkTable {
 public:
  explicit MarkTable(const Classes& classes);

  /// Joined, they are `text` again. With `takes_marks_off`, a mark is any combining character, or
  /// any that a class holds. Without it there are none.
  [[nodiscard]] std::vector<MarkedCharacter> split(std::string_view text,
                                                   bool takes_marks_off) const;
  /// Their order does not matter where Unicode says so, and marks that no class holds are passed
  /// over. Empty if that leaves no class, or no marks.
  [[nodiscard]] std::optional<int> class_of(std::string_view marks) const;

 private:
  std::set<char32_t> of_classes_;
  std::map<std::string, int> as_written_, in_normal_form_;
};

/// The bases alone, which is what the model reads.
std::string bare_text(const std::vector<MarkedCharacter>& characters);

}  // namespace imf
