#include "support/transcoder.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "os/system_error.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr char kInvalidByte = '\xff';

bool may_start_a_mark(std::string_view bytes) {
  return (bytes.size() < 3 && kUtf8Mark.starts_with(bytes)) || bytes == "\xff" || bytes == "\xfe";
}

}  // namespace

void Transcoder::detect_encoding() {
  encoding_ = Encoding::utf8;
  if (pending_.starts_with(kUtf8Mark)) {
    pending_.erase(0, kUtf8Mark.size());
  } else if (pending_.starts_with("\xff\xfe") || pending_.starts_with("\xfe\xff")) {
    encoding_ = pending_[0] == '\xff' ? Encoding::utf16le : Encoding::utf16be;
    pending_.erase(0, 2);
  } else {
    // Without a mark, UTF-16 shows in its line ends: each has a NUL as its other byte.
    std::array<std::size_t, 2> beside_nul{};
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const bool is_paired = (i ^ 1U) < pending_.size() && pending_[i ^ 1U] == '\0';
      if (pending_[i] == '\n' && is_paired) ++beside_nul.at(i % 2);
    }
    if (beside_nul[0] > beside_nul[1]) encoding_ = Encoding::utf16le;
    if (beside_nul[1] > beside_nul[0]) encoding_ = Encoding::utf16be;
  }
}

std::string Transcoder::take_utf16(bool at_end) {
  iconv_t converter = iconv_open("UTF-8", encoding_ == Encoding::utf16le ? "UTF-16LE" : "UTF-16BE");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    fail_system("iconv", "convert UTF-16", errno);
  const std::unique_ptr<void, int (*)(iconv_t)> closer(converter, iconv_close);
  std::string text(2 * pending_.size(), '\0');
  char *in = pending_.data(), *out = text.data();
  std::size_t left = pending_.size(), room = text.size();
  // It stops at a lone surrogate, or at a character that the next piece must finish.
  while (iconv(converter, &in, &left, &out, &room) == SIZE_MAX && errno == EILSEQ) {
    *out++ = kInvalidByte;
    --room;
    in += 2;
    left -= 2;
  }
  text.resize(text.size() - room);
  pending_.erase(0, pending_.size() - left);
  if (at_end && !pending_.empty()) text += kInvalidByte;
  return text;
}

std::string Transcoder::feed(std::string_view bytes) {
  pending_ += bytes;
  if (encoding_ == Encoding::unknown) {
    if (!bytes.empty() && may_start_a_mark(pending_)) return {};
    detect_encoding();
  }
  const std::string raw =
      encoding_ == Encoding::utf8 ? std::exchange(pending_, {}) : take_utf16(bytes.empty());
  std::string text;
  text.reserve(raw.size());
  for (const char c : raw) {
    if (c != '\n' || !after_carriage_return_) text += c == '\r' ? '\n' : c;
    after_carriage_return_ = c == '\r';
  }
  return text;
}

void require_text(std::string_view line, const std::string& name, std::size_t line_number) {
  if (!is_utf8(line) || line.find('\0') != std::string_view::npos) {
    refuse(name, "line {} is not UTF-8 or UTF-16 text; save the file as UTF-8", line_number);
  }
}

std::string text_of_file(std::string_view bytes, const std::string& name) {
  Transcoder transcoder;
  std::string text = transcoder.feed(bytes);
  text += transcoder.feed({});
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    require_text(std::string_view(text).substr(start, end - start), name, number);
    start = end + 1;
  }
  return text;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  return text_of_file(read_file(path, limit), path);
}

}  // namespace imf
