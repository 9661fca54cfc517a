// Finding a lexicon's words in a text.
#pragma once

#include <map>
#include <optional>

#include "text/words.hpp"

namespace imf {

struct LexiconMatch {
  Range range;
  const Lexicon::Entry* entry = nullptr;
};

class Lexicon::Table {
 public:
  Table(std::vector<Entry> entries, std::string file);

  [[nodiscard]] const std::string& file() const { return file_; }
  /// The first entry from `at` on, and the longest of those that start there. It covers whole
  /// words, or whole syllables where the script has no spaces.
  [[nodiscard]] std::optional<LexiconMatch> find(std::string_view text, std::size_t at,
                                                 const Profile& profile) const;
  /// Throws InputError if an answer for a word of these scripts does more than add marks.
  void require_only_marks(const Scripts& scripts) const;

 private:
  [[nodiscard]] std::optional<LexiconMatch> longest_at(std::string_view text, Range first,
                                                       const Profile& profile) const;
  [[noreturn]] void refuse_entry(std::size_t line, std::size_t number,
                                 std::string_view cause) const;

  std::string file_;
  std::map<std::string, Entry, std::less<>> by_word_;
  /// For each script, the line and the number of the first entry that does more than add marks.
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> first_rewrites_;
};

/// The marks that an entry gives each letter of its word, if that is all that it does.
std::optional<std::vector<std::u32string>> marks_of(const Lexicon::Entry& entry);

}  // namespace imf
