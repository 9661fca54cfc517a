#include "inputs/line_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/meter.hpp"

namespace imf {

LineReader::LineReader(const fs::path& path, Progress progress)
    : name_(path == "-" ? "standard input" : path.string()),
      fd_(path == "-" ? Descriptor(::dup(STDIN_FILENO)) : Descriptor(path, O_RDONLY)),
      progress_(std::move(progress)) {}

void LineReader::read_more() {
  pollfd input{.fd = fd_.get(), .events = POLLIN, .revents = 0};
  if (progress_ && ::poll(&input, 1, 0) == 0) {
    Meter meter(progress_, "waiting for " + name_, 0);
    while (::poll(&input, 1, 50) <= 0) meter.tick();
  }
  std::string bytes(1 << 16, '\0');
  const ssize_t count = ::read(fd_.get(), bytes.data(), bytes.size());
  if (count < 0 && errno == EINTR) return;
  if (count < 0) fail_system(name_, "read it", errno);
  bytes.resize(count);
  if (number_ == 0 && lines_.empty() && bytes.starts_with("PK\x03\x04")) {
    refuse(name_, "is a zip or a spreadsheet, not text; save it as CSV, TSV or JSONL");
  }
  ended_ = count == 0;
  for (const char c : decoder_.feed(bytes)) {
    if (c == '\n') {
      lines_.push_back(std::exchange(unfinished_, {}));
    } else {
      unfinished_ += c;
    }
  }
  if (unfinished_.size() > kMaxRecordBytes) {
    refuse(name_, "line {} passes the limit of {} MiB; put one record on each line",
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
  require_text(line, name_, ++number_);
  return line;
}

bool LineReader::ready() {
  pollfd input{.fd = fd_.get(), .events = POLLIN, .revents = 0};
  while (lines_.empty() && !ended_ && ::poll(&input, 1, 0) > 0) read_more();
  return !lines_.empty() || ended_;
}

}  // namespace imf
