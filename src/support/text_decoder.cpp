#include "support/text_decoder.hpp"

#include <algorithm>
#include <array>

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

void TextDecoder::detect_encoding() {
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

std::string TextDecoder::take_utf16(bool at_end) {
  const std::size_t high_byte = encoding_ == Encoding::utf16le ? 1 : 0;
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(pending_[at + high_byte]) << 8U |
           static_cast<unsigned char>(pending_[at + 1 - high_byte]);
  };
  std::string text;
  std::size_t at = 0;
  for (; at + 2 <= pending_.size(); at += 2) {
    char32_t point = unit(at);
    if (point >= 0xd800 && point < 0xdc00) {
      if (at + 4 > pending_.size()) break;
      if (const char32_t low = unit(at + 2); low >= 0xdc00 && low < 0xe000) {
        point = 0x10000 + ((point - 0xd800) << 10U) + (low - 0xdc00);
        at += 2;
      }
    }
    const bool is_lone_surrogate = point >= 0xd800 && point < 0xe000;
    text += is_lone_surrogate ? std::string(1, kInvalidByte) : to_utf8({&point, 1});
  }
  pending_.erase(0, at);
  if (at_end && !pending_.empty()) text += kInvalidByte;
  return text;
}

std::string TextDecoder::feed(std::string_view bytes) {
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

std::string decode_text_file(std::string_view bytes, const std::string& name) {
  TextDecoder decoder;
  std::string text = decoder.feed(bytes);
  text += decoder.feed({});
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    require_text(std::string_view(text).substr(start, end - start), name, number);
    start = end + 1;
  }
  return text;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  return decode_text_file(read_file(path, limit), path);
}

}  // namespace imf
