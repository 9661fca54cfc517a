#include "system/transcoder.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

/// Empty without a byte order mark.
std::string marked_encoding(std::string_view start) {
  using namespace std::string_view_literals;
  for (const auto& [mark, encoding] : {std::pair{kByteOrderMark, "UTF-8"},
                                       {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                       {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                       {"\xff\xfe"sv, "UTF-16LE"},
                                       {"\xfe\xff"sv, "UTF-16BE"}}) {
    if (start.starts_with(mark)) return encoding;
  }
  return "";
}

}  // namespace

Converter::Converter(const std::string& from, const std::string& to)
    : descriptor_(nullptr, [](void* opened) { return iconv_close(static_cast<iconv_t>(opened)); }) {
  // After a slash come iconv's options, which drop or change characters.
  const bool has_options =
      (from + to).find_first_of(std::string_view("/\0", 2)) != std::string::npos;
  iconv_t opened = has_options ? nullptr : iconv_open(to.c_str(), from.c_str());
  if (has_options || reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw UsageError(
        fmt::format("unknown `encoding` '{}'; use a name that iconv knows, such as cp1251, "
                    "iso-8859-7, cp932 or UTF-16LE",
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
  // A stateful encoding may still have a last letter or a shift sequence to write.
  if (at_end && error == 0) error = step(nullptr);
  return error == 0 || (error == EINVAL && !at_end);
}

std::string Converter::decode(std::string& bytes, bool at_end) {
  std::string text;
  return convert(bytes, text, at_end) ? text : text + "\xff\n";
}

std::string encoding_of(std::string_view start, const std::string& given, const std::string& name) {
  if (std::string marked = marked_encoding(start); !marked.empty()) return marked;
  // Under these names iconv would take the machine's byte order. And UTF-16 in most alphabets is
  // valid UTF-8, with a control code in every other byte.
  constexpr std::array kOrderless{"utf-16", "utf16", "utf-32", "utf32", "ucs-2", "ucs2", "unicode"};
  const auto is_control = [](unsigned char byte) { return byte < '\t'; };
  if (given.empty() ? std::ranges::any_of(start.substr(0, 2), is_control)
                    : std::ranges::count(kOrderless, ascii_lower(given)) > 0) {
    refuse(name,
           "{} no byte order mark; say how it is stored, as in `encoding=UTF-16LE` or "
           "`encoding=UTF-16BE`",
           given.empty() ? "starts with a control code, and has" : "has");
  }
  return given.empty() ? "UTF-8" : given;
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
  std::string encoding = marked_encoding(bytes);
  if (encoding.empty()) encoding = "UTF-8";
  std::string unread(bytes);
  const std::string raw = Converter(encoding, "UTF-8").decode(unread, true);
  std::string text;
  text.reserve(raw.size());
  for (std::size_t at = raw.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
       at < raw.size(); ++at) {
    if (raw[at] != '\r' || raw[at + 1] != '\n') text += raw[at] == '\r' ? '\n' : raw[at];
  }
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    require_text(std::string_view(text).substr(start, end - start), name, number, encoding,
                 "save it as UTF-8");
    start = end + 1;
  }
  return text;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  return text_of_file(read_file(path, limit), path);
}

}  // namespace imf
