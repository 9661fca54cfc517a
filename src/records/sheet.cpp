#include "records/sheet.hpp"

#include "support/errors.hpp"
#include "support/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {

Sheet::Sheet(std::string column, LineReader& lines) : column_(std::move(column)), lines_(lines) {
  if (trim(column_).empty() || !is_utf8(column_))
    throw UsageError("`append_column` needs a name, in UTF-8");
  lines.copy_to(text_);
}

void Sheet::insert(std::size_t offset, std::string text) {
  insertions_.push_back({.offset = offset, .text = std::move(text)});
}

void Sheet::leave_gap(std::size_t offset, std::size_t line) {
  insertions_.push_back({.offset = offset, .text = {}, .line = line});
}

std::string Sheet::text_before_gap() {
  std::string text;
  for (; !insertions_.empty(); insertions_.pop_front()) {
    const Insertion& next = insertions_.front();
    text.append(text_, written_ - start_, next.offset - written_) += next.text;
    written_ = next.offset;
    if (next.line > 0) break;
  }
  if (2 * (written_ - start_) > text_.size())
    text_.erase(0, written_ - std::exchange(start_, written_));
  return text;
}

std::string Sheet::encoded(std::string text, const std::string& what, bool at_end) {
  if (lines_.encoding() == "UTF-8") return text;
  if (!encoder_) encoder_ = std::make_unique<Converter>("UTF-8", lines_.encoding());
  std::string bytes;
  if (encoder_->convert(text, bytes, at_end)) return bytes;
  refuse(lines_.name(),
         "{} holds '{}', which {} lacks; save the file as UTF-8, and leave out `encoding`", what,
         to_utf8(code_points(text).substr(0, 1)), lines_.encoding());
}

std::string Sheet::fill(std::string_view answer) {
  // Of the text around the answers, only the name is not from the file.
  std::string bytes = encoded(text_before_gap(), "the new column's name", false);
  if (insertions_.empty()) throw UsageError("every input has its answer; read another first");
  const std::size_t line = insertions_.front().line;
  insertions_.pop_front();
  return bytes + encoded(speller_(answer, line), fmt::format("line {}: the answer", line), false);
}

std::string Sheet::rest() {
  std::string text = text_before_gap();
  if (!insertions_.empty()) throw UsageError("an input has no answer yet; give it one first");
  text.append(text_, written_ - start_);
  written_ = start_ + text_.size();
  return encoded(std::move(text), "the new column's name", true);
}

}  // namespace imf
