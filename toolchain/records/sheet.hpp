// Writing a file back with answers in it. The file's own text is copied verbatim, and never
// re-serialized.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "imf/inputs.hpp"
#include "records/line_reader.hpp"

namespace imf {

/// Offsets are those of `LineReader::end_offset`, and are given in their order.
class Sheet {
 public:
  /// Turns an answer into the text of its cell. It is also called with the answer's line, for
  /// errors.
  using Speller = std::function<std::string(std::string_view, std::size_t)>;

  /// `lines` has read nothing yet, and copies its text here until it is told to stop.
  Sheet(const ReadOptions& options, LineReader& lines);

  /// Without a new column, answers take the place of the lines.
  [[nodiscard]] bool has_column() const { return !columns_.empty(); }
  /// The names of the answers' column, and then of any column for their confidence.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  void spell_with(Speller speller) { speller_ = std::move(speller); }

  void insert(std::size_t offset, std::string text);
  /// Reserves the place for the answer to the record on `line`. If there is a confidence column,
  /// the confidence follows `second_lead`; an empty `second_lead` leaves it out.
  void leave_gap(std::size_t offset, std::size_t line, std::string second_lead);
  /// As `leave_gap`, but the gap replaces the text from `offset` to `end`.
  void replace_with_gap(std::size_t offset, std::size_t end, std::size_t line);

  /// The file's next bytes, as far as the oldest gap, which gets `answer`.
  std::string fill(std::string_view answer, double confidence);
  /// The bytes after the last gap.
  std::string rest();

 private:
  struct Insertion {
    std::size_t offset = 0;
    std::string text;
    std::size_t line = 0;      ///< Only a gap has one.
    std::size_t replaced = 0;  ///< The bytes of the file that are left out.
    std::string second_lead{};
  };

  std::string text_before_gap();
  /// `line` is the line of an answer, or 0 for the text around the answers.
  std::string encoded(std::string text, std::size_t line, bool at_end);

  std::vector<std::string> columns_;
  LineReader& lines_;
  Speller speller_;
  std::string text_;  ///< The file's text, from the offset `start_` on.
  std::size_t start_ = 0, written_ = 0;
  std::deque<Insertion> insertions_;
  std::unique_ptr<Converter> encoder_;
};

}  // namespace imf
