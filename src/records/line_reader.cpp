#include "records/line_reader.hpp"

#include "support/errors.hpp"
#include "support/meter.hpp"

namespace imf {

LineReader::LineReader(const fs::path& path, Progress progress)
    : input_(path), progress_(std::move(progress)) {}

void LineReader::read_more() {
  if (progress_ && !input_.is_ready())
    input_.wait(Meter(progress_, "waiting for " + name(), 0).ticker());
  const std::string bytes = input_.read();
  if (number_ == 0 && lines_.empty() && bytes.starts_with("PK\x03\x04")) {
    refuse(name(), "is a zip or a spreadsheet, not text; save it as CSV, TSV or JSONL");
  }
  ended_ = bytes.empty();
  for (const char c : transcoder_.feed(bytes)) {
    if (c == '\n') {
      lines_.push_back(std::exchange(unfinished_, {}));
    } else {
      unfinished_ += c;
    }
  }
  if (unfinished_.size() > kMaxRecordBytes) {
    refuse(name(), "line {} passes the limit of {} MiB; put one record on each line",
           number_ + lines_.size() + 1, kMaxRecordBytes >> 20U);
  }
  if (ended_ && !unfinished_.empty()) lines_.push_back(std::exchange(unfinished_, {}));
}

const std::string* LineReader::peek(std::size_t ahead) {
  while (lines_.size() <= ahead && !ended_) read_more();
  return ahead < lines_.size() ? &lines_[ahead] : nullptr;
}

std::optional<std::string> LineReader::next() {
  if (peek() == nullptr) return std::nullopt;
  std::string line = std::move(lines_.front());
  lines_.pop_front();
  require_text(line, name(), ++number_);
  return line;
}

bool LineReader::ready() {
  while (lines_.empty() && !ended_ && input_.is_ready()) read_more();
  return !lines_.empty() || ended_;
}

}  // namespace imf
