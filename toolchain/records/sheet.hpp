// A file written back with answers in it. Its own text is copied, and never parsed and spelled
// again.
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
  /// Turns an answer into the text of its cell. It gets the answer's line, for errors.
  using Speller = std::function<std::string(std::string_view, std::size_t)>;

  /// `lines` has read nothing yet, and copies its text here until it is told to stop.
  Sheet(const ReadOptions& options, LineReader& lines);

  /// Without one, answers take the place of the lines.
  [[nodiscard]] bool has_column() const { return !columns_.empty(); }
  /// That of the answers, and then any for their confidence.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  void spell_with(Speller speller) { speller_ = std::move(speller); }

  void insert(std::size_t offset, std::string text);
  /// The place for the answer to the record on `line`. If there is a column for its confidence,
  /// that follows `second_lead`, unless this is empty.
  void leave_gap(std::size_t offset, std::size_t line, std::string second_lead);
  /// The same, in place of the text from `offset` to `end`.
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
  /// `line` is that of an answer, or 0 for the text around them.
  std::string encoded(std::string text, std::size_t line, bool at_end);

  std::vector<std::string> columns_;
  LineReader& lines_;
  Speller speller_;
  std::string text_;  ///< The file's, from the offset `start_` on.
  std::size_t start_ = 0, written_ = 0;
  std::deque<Insertion> insertions_;
  std::unique_ptr<Converter> encoder_;
};

}  // namespace imf
