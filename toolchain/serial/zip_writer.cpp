#include "serial/zip_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <memory>

#include "serial/deflater.hpp"
#include "serial/zip_source.hpp"

namespace imf {
namespace {

constexpr std::size_t kPieceBytes = 1 << 20;
constexpr zip_uint32_t kReadableFile = 0100644U << 16U;
constexpr zip_uint16_t kFirstDosDate = (1U << 5U) | 1U;  // 1980-01-01

class MemberSource : public ZipSource {
 public:
  MemberSource(NewMember member, Meter& meter) : member_(std::move(member)), meter_(meter) {}

  [[nodiscard]] const std::string& name() const { return member_.name; }
  [[nodiscard]] zip_int32_t method() const {
    return member_.deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  }

 private:
  std::string_view next_input() {
    const std::string_view piece = member_.next();
    taken_ += piece.size();
    if (piece.empty() && !member_.deflated_crc && taken_ != member_.size) {
      throw IoError(fmt::format("{} changed size while it was being written; run again", name()));
    }
    meter_.advance(piece.size());
    return piece;
  }

  zip_int64_t read(char* out, std::size_t length) {
    if (pending_.empty()) pending_ = deflater_ ? deflater_->next() : next_input();
    const std::size_t count = pending_.copy(out, length);
    pending_.remove_prefix(count);
    return static_cast<zip_int64_t>(count);
  }

  // A source that reports deflated data is copied as it is. libzip asks for the CRC at the end.
  zip_int64_t describe(zip_stat_t& status) const {
    status.valid = ZIP_STAT_SIZE | ZIP_STAT_COMP_METHOD;
    status.size = member_.size;
    status.comp_method = method();
    if (member_.deflate) {
      status.valid |= ZIP_STAT_CRC;
      status.crc = member_.deflated_crc.value_or(deflater_ ? deflater_->crc() : 0);
    }
    return sizeof status;
  }

  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_OPEN:
        if (member_.deflate && !member_.deflated_crc)
          deflater_.emplace([this] { return next_input(); }, member_.pieces_differ);
        return 0;
      case ZIP_SOURCE_CLOSE:  // Frees the buffers now, since there may be thousands of members.
        if (deflater_) member_.deflated_crc = deflater_->crc();
        deflater_.reset();
        member_.next = {};
        return 0;
      case ZIP_SOURCE_READ:
        return read(static_cast<char*>(data), length);
      case ZIP_SOURCE_STAT:
        return describe(*static_cast<zip_stat_t*>(data));
      default:
        return 0;
    }
  }

  NewMember member_;
  Meter& meter_;
  std::optional<Deflater> deflater_;
  std::string_view pending_;
  std::uint64_t taken_ = 0;
};

/// Sends what libzip writes to our file. libzip's own temporary file is neither flushed before its
/// rename nor cleared after a kill.
class FileTarget : public ZipSource {
 public:
  explicit FileTarget(AtomicFile& file) : file_(file) {}

 private:
  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE:
        file_.write({static_cast<const char*>(data), length});
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_TELL_WRITE:
        return static_cast<zip_int64_t>(file_.position());
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t offset =
            zip_source_seek_compute_offset(file_.position(), file_.size(), data, length, error());
        if (offset >= 0) file_.seek(offset);
        return offset < 0 ? -1 : 0;
      }
      default:
        if (command != ZIP_SOURCE_STAT) return 0;
        zip_error_set(error(), ZIP_ER_READ, ENOENT);
        return -1;
    }
  }

  AtomicFile& file_;
};

bool add_member(zip_t* zip, MemberSource& member) {
  zip_source_t* source = member.create();
  const zip_int64_t index = zip_file_add(zip, member.name().c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(zip, index, member.method(), 0) == 0 &&
         zip_file_set_dostime(zip, index, 0, kFirstDosDate, 0) == 0 &&
         zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX, kReadableFile) == 0;
}

Pieces pieces_of(std::uint64_t size, std::function<ByteSource()> open) {
  return [size, open = std::move(open), source = ByteSource(),
          buffer = std::string()]() mutable -> std::string_view {
    if (!source) source = open();
    buffer.resize(std::min<std::uint64_t>(kPieceBytes, size));
    return {buffer.data(), source(buffer)};
  };
}

}  // namespace

void write_zip(AtomicFile& file, std::vector<NewMember> members, Meter& meter) {
  FileTarget target(file);
  std::deque<MemberSource> sources;
  for (NewMember& member : members) sources.emplace_back(std::move(member), meter);

  std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      zip_open_from_source(target.create(), ZIP_CREATE, nullptr), zip_discard);
  if (!zip) throw std::bad_alloc();
  const bool added = std::ranges::all_of(
      sources, [&](MemberSource& source) { return add_member(zip.get(), source); });
  if (!added || zip_close(zip.get()) != 0) {
    for (const MemberSource& source : sources) source.rethrow();
    target.rethrow();
    throw IoError(file.destination().string(),
                  fmt::format("cannot write it: {}", zip_strerror(zip.get())));
  }
  std::ignore = zip.release();  // zip_close has freed it.
  file.flush();
}

void overwrite_first_member(AtomicFile& file, std::string_view text) {
  // Both of the member's headers hold its CRC, and each is the first of its kind.
  constexpr std::uint64_t kCrcInLocalHeader = 14, kCrcInDirectory = 16;
  const ZipReader zip(file.temporary());
  const std::array crc{portable_codecs().crc(0, text)};
  for (const auto& [offset, bytes] : {std::pair(zip.stored_offset(zip.entries()[0]).value(), text),
                                      {kCrcInLocalHeader, bytes_of(crc)},
                                      {zip.directory_offset() + kCrcInDirectory, bytes_of(crc)}}) {
    file.seek(offset);
    file.write(bytes);
  }
  file.flush();
}

NewMember copied_member(const ZipReader& zip, const ZipEntry& entry) {
  // An empty member may lack even its deflated form.
  const bool is_verbatim = entry.portable && entry.deflated && entry.size > 0;
  return {.name = entry.name,
          .size = entry.size,
          .next = is_verbatim
                      ? pieces_of(entry.compressed_size, [&] { return zip.open_raw(entry); })
                      : member_pieces(zip, entry),
          .deflate = entry.deflated,
          .deflated_crc = is_verbatim ? std::optional(entry.crc) : std::nullopt};
}

NewMember member_of_text(std::string name, const std::string& text) {
  return {.name = std::move(name),
          .size = text.size(),
          .next = [text, is_given = false]() mutable -> std::string_view {
            return std::exchange(is_given, true) ? std::string_view() : text;
          }};
}

Pieces member_pieces(const ZipReader& zip, const ZipEntry& entry) {
  return pieces_of(entry.size, [&] {
    return std::bind_front(&MemberStream::read, std::make_shared<MemberStream>(zip.open(entry)));
  });
}

}  // namespace imf
