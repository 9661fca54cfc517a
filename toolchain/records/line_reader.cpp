#include "records/line_reader.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/meter.hpp"
#include "system/foreign_files.hpp"

namespace imf {

LineReader::LineReader(const fs::path& path, const DataFile& file, Progress progress)
    : name_(path),
      encoding_(file.encoding),
      decoder_(encoding_.empty() ? "UTF-8" : encoding_, "UTF-8"),
      progress_(std::move(progress)) {
  if (file.contents) memory_ = *file.contents;
  if (!file.contents) name_ = input_.emplace(path).name();
}

void LineReader::read_more() {
  if (progress_ && input_ && !input_->is_ready())
    input_->wait(Meter(progress_, "waiting for " + name(), 0).ticker());
  const std::string more = input_ ? input_->read() : std::string(std::exchange(memory_, {}));
  ended_ = more.empty();
  bytes_ += more;
  // A pipe may deliver only part of the byte order mark.
  if (!started_ && !ended_ && bytes_.size() < 4 && !more.ends_with('\n')) return;
  if (!std::exchange(started_, true)) {
    refuse_foreign_content(bytes_, name_);
    encoding_ = encoding_of(bytes_, encoding_, name_);
    decoder_ = Converter(encoding_, "UTF-8");
  }
  const std::string text = decoder_.decode(bytes_, ended_);
  if (copy_ != nullptr) *copy_ += text;
  for (const char c : text) {
    const bool is_end = c == '\n' || c == '\r';
    if (is_end && (c != '\n' || unfinished_.lead != "\r" || !unfinished_.text.empty())) end_line();
    (is_end ? unfinished_.lead : unfinished_.text) += c;
  }
  if (unfinished_.text.size() > kMaxRecordBytes) {
    refuse(name(), "line {} passes the limit of {} MiB; put one record on each line",
           number_ + lines_.size() + 1, kMaxRecordBytes >> 20U);
  }
  if (ended_ && !unfinished_.text.empty() && unfinished_.text != kByteOrderMark) end_line();
}

void LineReader::end_line() {
  Line& line = lines_.emplace_back(std::exchange(unfinished_, {}));
  std::string_view text = line.text;
  for (; text.starts_with(kByteOrderMark); text.remove_prefix(kByteOrderMark.size()))
    line.lead += kByteOrderMark;
  line.text.erase(0, line.text.size() - text.size());
}

const std::string* LineReader::peek(std::size_t ahead) {
  for (; checked_ <= number_ + ahead; ++checked_) {
    while (number_ + lines_.size() <= checked_ && !ended_) read_more();
    if (number_ + lines_.size() <= checked_) return nullptr;
    require_text(lines_[checked_ - number_].text, name(), checked_ + 1, encoding_,
                 "name its encoding, as in `encoding=cp1252` or `encoding=UTF-16LE`");
  }
  return &lines_[ahead].text;
}

std::optional<std::string> LineReader::next() {
  if (peek() == nullptr) return std::nullopt;
  Line line = std::move(lines_.front());
  lines_.pop_front();
  ++number_;
  end_offset_ += line.lead.size() + line.text.size();
  lead_ = std::move(line.lead);
  return std::move(line.text);
}

bool LineReader::ready() {
  while (lines_.empty() && !ended_ && (!input_ || input_->is_ready())) read_more();
  return !lines_.empty() || ended_;
}

}  // namespace imf
