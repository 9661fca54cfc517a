#include "support/zip_reader.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <forward_list>
#include <mutex>

#include "support/errors.hpp"
#include "support/inflater.hpp"
#include "support/zip_source.hpp"

namespace imf {

constexpr zip_int64_t kMaxEntries = 65535;
constexpr std::time_t kStartOf1981 = 347'155'200;

/// One libzip handle on the file. A handle serves one thread, so each open stream has its own.
class ZipHandle : FileSource {
 public:
  using FileSource::file;
  using FileSource::position;

  explicit ZipHandle(const InputFile& file) : FileSource(file) {
    zip_source_t* source = create();
    zip_error_t failure;
    zip_error_init(&failure);
    zip_ = zip_open_from_source(source, ZIP_RDONLY, &failure);
    if (zip_ != nullptr) return;
    zip_source_free(source);
    const std::string cause = zip_error_strerror(&failure);
    zip_error_fini(&failure);
    rethrow();
    refuse(file.path(), "is not a zip, or is cut off ({}); copy or download it again", cause);
  }
  ~ZipHandle() override { zip_discard(zip_); }

  using FileSource::has_thrown;
  using FileSource::rethrow;
  [[nodiscard]] zip_t* get() const { return zip_; }

 private:
  zip_t* zip_ = nullptr;
};

/// Opening a handle reads the whole list of members, so idle ones are used again.
class ZipReader::Handles {
 public:
  std::unique_ptr<ZipHandle> take(const InputFile& file) {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<ZipHandle>(file);
    std::unique_ptr<ZipHandle> handle = std::move(idle_.front());
    idle_.pop_front();
    return handle;
  }

  void give_back(std::unique_ptr<ZipHandle> handle) {
    const std::scoped_lock lock(mutex_);
    idle_.push_front(std::move(handle));
  }

 private:
  std::mutex mutex_;
  std::forward_list<std::unique_ptr<ZipHandle>> idle_;
};

struct ZipReader::Stream::State {
  /// What is left of a stored member in the file, and the CRC so far.
  struct Stored {
    std::uint64_t next, end;
    std::uint32_t crc;
  };

  State(const ZipReader& zip, const ZipEntry& entry, Form form)
      : handles(*zip.handles_),
        handle(handles.take(zip.file_)),
        where(fmt::format("{}: {}", zip.name(), excerpt(entry.name))),
        left(form == Form::as_stored ? entry.compressed_size : entry.size),
        crc(entry.crc),
        member(zip_fopen_index(handle->get(), entry.index,
                               form == Form::inflated ? 0 : ZIP_FL_COMPRESSED),
               zip_fclose) {
    if (!member) fail(zip_strerror(handle->get()));
    if (form != Form::inflated_quickly) return;
    if (entry.deflated) {
      inflater.emplace([this](std::span<char> out) { return read_from_libzip(out); });
    } else if (char first = 0; read_from_libzip({&first, 1}) == 1) {
      // libzip's CRC takes as long as SHA-256, so it is only asked to find the first byte.
      stored = {
          .next = handle->position() - 1, .end = handle->position() - 1 + entry.size, .crc = 0};
      if (stored->end > handle->file().size()) fail("shorter than its header says");
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    member.reset();
    if (!handle->has_thrown()) handles.give_back(std::move(handle));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    handle->rethrow();
    refuse(where, "is damaged ({}); copy or download the file again", cause);
  }

  std::size_t read(std::span<char> out) {
    if (stored) return read_from_file(*stored, out);
    if (!inflater) return read_from_libzip(out);
    const std::optional<std::size_t> count = inflater->read(out);
    if (!count) fail("its deflated data is invalid");
    if (*count == 0 && inflater->crc() != crc) fail("CRC error");
    return *count;
  }

  std::size_t read_from_file(Stored& range, std::span<char> out) const {
    out = out.first(std::min<std::uint64_t>(out.size(), range.end - range.next));
    if (out.empty() && range.crc != crc) fail("CRC error");
    handle->file().read(range.next, out);
    range.next += out.size();
    range.crc =
        crc32_gzip_refl(range.crc, reinterpret_cast<unsigned char*>(out.data()), out.size());
    return out.size();
  }

  [[nodiscard]] std::size_t read_from_libzip(std::span<char> out) const {
    const zip_int64_t count = zip_fread(member.get(), out.data(), out.size());
    if (count < 0) fail(zip_file_strerror(member.get()));
    return count;
  }

  Handles& handles;
  std::unique_ptr<ZipHandle> handle;
  std::string where;
  std::uint64_t left;
  std::uint32_t crc;
  std::optional<Inflater> inflater;
  std::optional<Stored> stored;
  bool checks_end = true;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member;
};

ZipReader::Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
ZipReader::Stream::Stream(Stream&&) noexcept = default;
ZipReader::Stream::~Stream() = default;

std::size_t ZipReader::Stream::read(std::span<char> out) {
  State& state = *state_;
  const std::size_t wanted = std::min<std::uint64_t>(out.size(), state.left);
  for (std::size_t filled = 0; filled < wanted;) {
    const std::size_t count = state.read(out.subspan(filled, wanted - filled));
    if (count == 0) state.fail("shorter than its header says");
    filled += count;
  }
  state.left -= wanted;
  // libzip compares the CRC only when asked for a byte past the end.
  if (char extra = 0; state.left == 0 && state.checks_end && state.read({&extra, 1}) != 0) {
    state.fail("longer than its header says");
  }
  return wanted;
}

void ZipReader::Stream::skip(std::uint64_t count) {
  if (count > state_->left ||
      zip_fseek(state_->member.get(), static_cast<zip_int64_t>(count), SEEK_CUR) != 0) {
    state_->fail("cannot seek in it");
  }
  state_->left -= count;
  state_->checks_end = false;
}

ZipReader::ZipReader(const fs::path& path) : file_(path), handles_(std::make_unique<Handles>()) {
  if (file_.size() == 0) refuse(path, "is empty, not a zip; copy or download it again");
  const ZipHandle handle(file_);
  const zip_int64_t count = zip_get_num_entries(handle.get(), 0);
  if (count > kMaxEntries) refuse(path, "has more than the limit of {} members", kMaxEntries);
  for (zip_int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(handle.get(), index, 0, &status) != 0) {
      refuse(path, "is damaged ({}); copy or download it again", zip_strerror(handle.get()));
    }
    // Readers disagree on which of two namesakes counts, so a check of one would prove nothing.
    if (!by_name_.emplace(status.name, entries_.size()).second) {
      refuse(path, "holds two members named {}; pack it again", excerpt(status.name));
    }
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(handle.get(), index, 0, nullptr, &attributes);
    const bool deflated = status.comp_method == ZIP_CM_DEFLATE;
    entries_.push_back(
        {.name = status.name,
         .index = status.index,
         .size = status.size,
         .compressed_size = status.comp_size,
         .crc = status.crc,
         .deflated = deflated,
         .portable = (deflated || status.comp_method == ZIP_CM_STORE) &&
                     status.encryption_method == ZIP_EM_NONE,
         .is_normalized = attributes == kReadableFile && status.mtime < kStartOf1981});
  }
}

ZipReader::~ZipReader() = default;

const ZipEntry* ZipReader::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &entries_[found->second];
}

ZipReader::Stream ZipReader::open(const ZipEntry& entry, Form form) const {
  const bool is_usual = entry.portable && (entry.deflated || entry.size == entry.compressed_size);
  if (form == Form::inflated_quickly && !is_usual) form = Form::inflated;
  return Stream(std::make_unique<Stream::State>(*this, entry, form));
}

void ZipReader::stream(const ZipEntry& entry, const Sink& sink, Form form) const {
  Stream member = open(entry, form);
  std::string buffer(std::min<std::uint64_t>(entry.size, 1 << 18), '\0');
  while (const std::size_t count = member.read(buffer)) sink({buffer.data(), count});
}

std::optional<std::uint64_t> ZipReader::stored_offset(const ZipEntry& entry) const {
  const Stream member = open(entry, Form::inflated_quickly);
  const std::optional<Stream::State::Stored>& stored = member.state_->stored;
  return stored ? std::optional(stored->next) : std::nullopt;
}

std::string ZipReader::read(const ZipEntry& entry, std::size_t limit) const {
  if (entry.size > limit) {
    refuse(name(), "{} has {} bytes, over the limit of {}; check that it is the right file",
           excerpt(entry.name), entry.size, limit);
  }
  // Appending touches only as much memory as the member truly has, whatever its header claims.
  std::string bytes;
  bytes.reserve(entry.size);
  stream(entry, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace imf
