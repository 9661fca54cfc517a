#include "support/transcoder.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kMarks{
    {{kByteOrderMark, "UTF-8"},
     {"\xff\xfe\0\0"sv, "UTF-32LE"},
     {"\0\0\xfe\xff"sv, "UTF-32BE"},
     {"\xff\xfe", "UTF-16LE"},
     {"\xfe\xff", "UTF-16BE"}}};

/// Python's spellings too. Without a byte order, iconv would write a mark that the file lacks.
std::string iconv_name(const std::string& encoding) {
  const std::string name = ascii_lower(encoding);
  if (name == "utf-8" || name == "utf8" || name == "utf-8-sig") return "UTF-8";
  if (name == "utf-16" || name == "utf-32") return "UTF" + name.substr(3) + "LE";
  // iconv's own Shift JIS has a yen sign for the backslash. Browsers take Windows' too.
  if (name == "shift_jis" || name == "shift-jis" || name == "sjis") return "cp932";
  return name == "latin-1" ? "latin1" : encoding;
}

/// Without a mark, UTF-16 shows in its line ends: each has a NUL as its other byte.
std::string encoding_by_line_ends(std::string_view bytes) {
  std::array<std::size_t, 2> beside_nul{};
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const bool is_paired = (i ^ 1U) < bytes.size() && bytes[i ^ 1U] == '\0';
    if ((bytes[i] == '\n' || bytes[i] == '\r') && is_paired) ++beside_nul.at(i % 2);
  }
  if (beside_nul[0] == beside_nul[1]) return "UTF-8";
  return beside_nul[0] > beside_nul[1] ? "UTF-16LE" : "UTF-16BE";
}

}  // namespace

Converter::Converter(const std::string& from, const std::string& to)
    : descriptor_(nullptr, [](void* opened) { return iconv_close(static_cast<iconv_t>(opened)); }) {
  // After a slash come iconv's options, which drop or change characters.
  const bool has_options = (from + to).find_first_of("/\0"sv) != std::string::npos;
  iconv_t opened = has_options ? nullptr : iconv_open(to.c_str(), from.c_str());
  if (has_options || reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw UsageError(
        fmt::format("unknown `encoding` '{}'; use a name that iconv knows, such as cp1251, "
                    "iso-8859-7, shift_jis or UTF-16LE",
                    excerpt(from)));
  }
  descriptor_.reset(opened);
  goes_by_byte_ = from.ends_with("1255") || from.ends_with("1258");
}

bool Converter::convert(std::string& bytes, std::string& out, bool at_end) {
  if (!goes_by_byte_) return convert_run(bytes, out, at_end);
  return std::ranges::all_of(std::exchange(bytes, {}), [&](char byte) {
    std::string one(1, byte);
    return convert_run(one, out, true);
  });
}

bool Converter::convert_run(std::string& bytes, std::string& out, bool at_end) {
  std::array<char, 4096> buffer{};
  char* in = bytes.data();
  std::size_t left = bytes.size();
  const auto step = [&](char** source) {
    char* next = buffer.data();
    std::size_t room = buffer.size();
    const std::size_t changed = iconv(descriptor_.get(), source, &left, &next, &room);
    const int error = changed == SIZE_MAX ? errno : changed > 0 ? EILSEQ : 0;
    out.append(buffer.data(), next);
    return error;
  };
  int error = E2BIG;
  while (error == E2BIG) error = step(&in);
  bytes.erase(0, bytes.size() - left);
  // An encoding with a state may owe a last letter, or a shift back.
  if (at_end && error == 0) error = step(nullptr);
  return error == 0 || (error == EINVAL && !at_end);
}

Transcoder::Transcoder(const std::string& encoding) : encoding_(iconv_name(encoding)) {
  if (!encoding_.empty()) converter_ = std::make_unique<Converter>(encoding_, "UTF-8");
}

void Transcoder::settle_encoding() {
  is_settled_ = true;
  const auto* marked =
      std::ranges::find_if(kMarks, [&](const auto& m) { return pending_.starts_with(m.first); });
  if (marked != kMarks.end()) encoding_ = marked->second;
  if (encoding_.empty()) encoding_ = encoding_by_line_ends(pending_);
  converter_.reset();
  if (encoding_ != "UTF-8") converter_ = std::make_unique<Converter>(encoding_, "UTF-8");
}

std::string Transcoder::feed(std::string_view bytes) {
  if (has_failed_) return {};
  pending_ += bytes;
  if (!is_settled_) {
    const auto may_follow = [&](const auto& mark) {
      return pending_.size() < mark.first.size() && mark.first.starts_with(pending_);
    };
    if (!bytes.empty() && std::ranges::any_of(kMarks, may_follow)) return {};
    settle_encoding();
  }
  if (!converter_) return std::exchange(pending_, {});
  std::string text;
  has_failed_ = !converter_->convert(pending_, text, bytes.empty());
  return has_failed_ ? text + "\xff\n" : text;
}

void require_text(std::string_view line, const std::string& name, std::size_t line_number,
                  std::string_view encoding, std::string_view fix) {
  if (!is_utf8(line)) refuse(name, "line {} is not {} text; {}", line_number, encoding, fix);
  if (line.find('\0') != std::string_view::npos) {
    refuse(name, "line {} holds a NUL character; remove it, or if the file is not {}, {}",
           line_number, encoding, fix);
  }
}

std::string text_of_file(std::string_view bytes, const std::string& name) {
  Transcoder transcoder;
  std::string raw = transcoder.feed(bytes);
  raw += transcoder.feed({});
  std::string text;
  text.reserve(raw.size());
  for (std::size_t at = raw.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
       at < raw.size(); ++at) {
    if (raw[at] != '\r' || raw[at + 1] != '\n') text += raw[at] == '\r' ? '\n' : raw[at];
  }
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    require_text(std::string_view(text).substr(start, end - start), name, number,
                 transcoder.encoding(), "save it as UTF-8");
    start = end + 1;
  }
  return text;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  return text_of_file(read_file(path, limit), path);
}

}  // namespace imf
