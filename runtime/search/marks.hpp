// The marks that an input already has, as a plane model's classes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "archive/classes.hpp"

namespace imf {

struct MarkedCharacter {
  std::string_view base;  ///< Empty only for marks that start a text.
  std::string_view marks;
};

/// What is taken off a text before the model reads it.
enum class MarksOff : std::uint8_t {
  none,
  all,         ///< Any combining character, and any that a class holds.
  diacritics,  ///< The same, except letters and the marks that belong to them.
};

class MarkTable {
 public:
  explicit MarkTable(const Classes& classes);

  /// Joined, the results are `text` again.
  [[nodiscard]] std::vector<MarkedCharacter> split(std::string_view text, MarksOff which) const;
  /// The classes that hold all these marks, and perhaps more.
  [[nodiscard]] std::vector<int> classes_with(std::string_view marks) const;
  /// Finds the class with these marks. Their order is ignored where Unicode allows that, and so are
  /// marks that no class holds. Empty if no class matches, or no marks remain.
  [[nodiscard]] std::optional<int> class_of(std::string_view marks) const;

 private:
  [[nodiscard]] bool is_mark(char32_t point, MarksOff which) const;

  std::set<char32_t> of_classes_;
  std::map<std::string, int> as_written_, in_normal_form_;
};

/// The bases alone, which is what the model reads.
std::string bare_text(const std::vector<MarkedCharacter>& characters);

}  // namespace imf
