#include "records/sheet.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "records/fields.hpp"
#include "unicode/utf8.hpp"

namespace imf {

Sheet::Sheet(const ReadOptions& options, LineReader& lines) : lines_(lines) {
  for (const auto& [option, name] : {std::pair{"append_column", options.append_column},
                                     {"confidence_column", options.confidence_column}}) {
    if (!name) continue;
    if (trim(*name).empty() || !is_utf8(*name))
      throw UsageError(fmt::format("`{}` needs a name, in UTF-8", option));
    if (has_column() && folded(*name) == folded(columns_[0]))
      throw UsageError("`confidence_column` needs another name than `append_column`");
    columns_.push_back(*name);
  }
  lines.copy_to(&text_);
}

void Sheet::insert(std::size_t offset, std::string text) {
  insertions_.push_back({.offset = offset, .text = std::move(text)});
}

void Sheet::leave_gap(std::size_t offset, std::size_t line, std::string second_lead) {
  if (columns_.size() < 2) second_lead.clear();
  insertions_.push_back(
      {.offset = offset, .text = {}, .line = line, .second_lead = std::move(second_lead)});
}

void Sheet::replace_with_gap(std::size_t offset, std::size_t end, std::size_t line) {
  insertions_.push_back({.offset = offset, .text = {}, .line = line, .replaced = end - offset});
}

std::string Sheet::text_before_gap() {
  std::string text;
  for (; !insertions_.empty(); insertions_.pop_front()) {
    const Insertion& next = insertions_.front();
    text.append(text_, written_ - start_, next.offset - written_) += next.text;
    written_ = next.offset + next.replaced;
    if (next.line > 0) break;
  }
  if (2 * (written_ - start_) > text_.size())
    text_.erase(0, written_ - std::exchange(start_, written_));
  return text;
}

std::string Sheet::encoded(std::string text, std::size_t line, bool at_end) {
  if (lines_.encoding() == "UTF-8" || (text.empty() && !encoder_)) return text;
  if (!encoder_) encoder_ = std::make_unique<Converter>("UTF-8", lines_.encoding());
  std::string bytes;
  if (encoder_->convert(text, bytes, at_end)) return bytes;
  refuse(lines_.name(),
         "{} holds '{}', which {} lacks; save the file as UTF-8, and leave out `encoding`",
         line > 0 ? fmt::format("line {}: the answer", line) : "the new column's name",
         to_utf8(code_points(text).substr(0, 1)), lines_.encoding());
}

std::string Sheet::fill(std::string_view answer, double confidence) {
  // Of the text around the answers, only the new column's name is not from the file.
  std::string bytes = encoded(text_before_gap(), 0, false);
  if (insertions_.empty()) throw UsageError("every input has its answer; read another first");
  const Insertion gap = std::move(insertions_.front());
  insertions_.pop_front();
  std::string cells = speller_(answer, gap.line);
  if (!gap.second_lead.empty()) cells += fmt::format("{}{:.4f}", gap.second_lead, confidence);
  return bytes + encoded(cells, gap.line, false);
}

std::string Sheet::rest() {
  std::string text = text_before_gap();
  if (!insertions_.empty()) throw UsageError("an input has no answer yet; give it one first");
  text.append(text_, written_ - start_);
  written_ = start_ + text_.size();
  return encoded(std::move(text), 0, true);
}

}  // namespace imf
