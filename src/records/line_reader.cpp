#include "records/line_reader.hpp"

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/meter.hpp"
#include "support/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

void refuse_other_kinds(std::string_view start, const std::string& name) {
  using namespace std::string_view_literals;
  constexpr std::string_view kSave = "save it as CSV, TSV or JSONL";
  constexpr std::string_view kUnpack = "unpack it first, or pipe it in and name its `format`";
  struct Kind {
    std::string_view signature, name, fix;
  };
  for (const auto& [signature, kind, fix] :
       std::to_array<Kind>({{"PK\x03\x04", "a zip or a spreadsheet", kSave},
                            {"\xd0\xcf\x11\xe0", "an xls spreadsheet or a Word file", kSave},
                            {"PAR1\x15", "a Parquet file", kSave},
                            {"ARROW1\0"sv, "an Arrow file", kSave},
                            {"%PDF-", "a PDF", kSave},
                            {"\x1f\x8b", "compressed with gzip", kUnpack},
                            {"BZh91AY", "compressed with bzip2", kUnpack},
                            {"\xfd\x37zXZ", "compressed with xz", kUnpack},
                            {"\x28\xb5\x2f\xfd", "compressed with zstd", kUnpack}})) {
    if (start.starts_with(signature)) refuse(name, "is {}, not text; {}", kind, fix);
  }
}

/// In UTF-16, most alphabets have a control code in every other byte. That is valid UTF-8, so a
/// file with no line end to show its encoding would pass.
void refuse_unmarked_utf16(std::string_view only_line, const std::string& name) {
  if (only_line.size() % 2 != 0) return;
  for (const std::size_t high : {1, 0}) {
    std::size_t controls = 0;
    for (std::size_t at = high; at < only_line.size(); at += 2)
      controls += static_cast<unsigned char>(only_line[at]) < 0x20 && only_line[at] != '\t' ? 1 : 0;
    if (4 * controls <= only_line.size()) continue;
    refuse(name, "looks like UTF-16 without a byte order mark; say so with `encoding=UTF-16{}`",
           high == 1 ? "LE" : "BE");
  }
}

}  // namespace

LineReader::LineReader(const fs::path& path, const std::string& encoding, Notes& notes,
                       Progress progress)
    : transcoder_(encoding),
      input_(path),
      notes_(notes),
      progress_(std::move(progress)),
      is_encoding_given_(!encoding.empty()) {
  notes_.start_file(name());
}

void LineReader::check_start(std::string_view bytes) {
  refuse_other_kinds(bytes, name());
  // Any bytes are text in most code pages, but theirs are hardly ever valid UTF-8.
  const std::string_view lines = bytes.substr(0, bytes.rfind('\n'));
  if (is_encoding_given_ && !ascii_lower(encoding()).starts_with("utf") && is_utf8(lines) &&
      std::ranges::any_of(lines, [](unsigned char byte) { return byte >= 0x80; })) {
    notes_.add_once("encoding", fmt::format("is read as {}, but looks like UTF-8; check `encoding`",
                                            encoding()));
  }
}

void LineReader::read_more() {
  if (progress_ && !input_.is_ready())
    input_.wait(Meter(progress_, "waiting for " + name(), 0).ticker());
  const std::string bytes = input_.read();
  const std::string text = transcoder_.feed(bytes);
  if (!std::exchange(started_, true)) check_start(bytes);
  if (copy_ != nullptr) *copy_ += text;
  split(text);
  if (unfinished_.text.size() > kMaxRecordBytes) {
    refuse(name(), "line {} passes the limit of {} MiB; put one record on each line",
           number_ + lines_.size() + 1, kMaxRecordBytes >> 20U);
  }
  ended_ = bytes.empty();
  if (!ended_ || unfinished_.text.empty() || unfinished_.text == kByteOrderMark) return;
  if (number_ == 0 && lines_.empty() && !is_encoding_given_ && encoding() == "UTF-8")
    refuse_unmarked_utf16(unfinished_.text, name());
  end_line();
}

void LineReader::split(std::string_view text) {
  for (const char c : text) {
    if (c != '\n' && c != '\r') {
      unfinished_.text += c;
      continue;
    }
    const bool ends_crlf = c == '\n' && unfinished_.lead == "\r" && unfinished_.text.empty();
    if (!ends_crlf) end_line();
    unfinished_.lead += c;
  }
}

void LineReader::end_line() {
  Line& line = lines_.emplace_back(std::exchange(unfinished_, {}));
  std::string_view text = line.text;
  for (; text.starts_with(kByteOrderMark); text.remove_prefix(kByteOrderMark.size()))
    line.lead += kByteOrderMark;
  line.text.erase(0, line.text.size() - text.size());
}

const std::string* LineReader::peek(std::size_t ahead) {
  while (lines_.size() <= ahead && !ended_) read_more();
  return ahead < lines_.size() ? &lines_[ahead].text : nullptr;
}

std::optional<std::string> LineReader::next() {
  if (peek() == nullptr) return std::nullopt;
  Line line = std::move(lines_.front());
  lines_.pop_front();
  end_offset_ += line.lead.size() + line.text.size();
  lead_ = std::move(line.lead);
  require_text(line.text, name(), ++number_, encoding(),
               "name its encoding with `encoding`, as in `encoding=cp1252`");
  return std::move(line.text);
}

bool LineReader::ready() {
  while (lines_.empty() && !ended_ && input_.is_ready()) read_more();
  return !lines_.empty() || ended_;
}

}  // namespace imf
