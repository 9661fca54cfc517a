// Open files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace imf {

namespace fs = std::filesystem;

/// Called at least 20 times a second during a wait. It throws to cancel the wait.
using Tick = std::function<void()>;
inline constexpr int kTickMilliseconds = 50;

/// Receives a stream of bytes, a piece at a time.
using Sink = std::function<void(std::string_view)>;

template <typename Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

template <typename Range>
std::span<char> writable_bytes_of(Range& values) {
  return {reinterpret_cast<char*>(values.data()), values.size() * sizeof(*values.data())};
}

/// An owned file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  /// Opens with open(2)'s flags, or throws.
  Descriptor(const fs::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  /// Whether `path` still leads to this open file.
  [[nodiscard]] bool is_at(const fs::path& path) const;

  // In these, `name` is for errors.
  /// The next bytes. Empty at the end.
  [[nodiscard]] std::string read_some(const std::string& name) const;
  /// Fills `out`, or throws if the file ends first.
  void read_at(std::uint64_t offset, std::span<char> out, const std::string& name) const;
  void write_at(std::uint64_t offset, std::string_view bytes, const std::string& name) const;
  /// Its first `size` bytes, as read-only memory.
  [[nodiscard]] std::shared_ptr<const char> map(std::uint64_t size, const std::string& name) const;
  [[nodiscard]] Descriptor duplicate(const std::string& name) const;
  void resize(std::uint64_t size, const std::string& name) const;

 private:
  int fd_ = -1;
};

/// A regular file, open for reading from any number of threads.
class InputFile {
 public:
  explicit InputFile(fs::path path);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const Descriptor& descriptor() const { return fd_; }
  /// Whether another file has taken this one's name since it was opened.
  [[nodiscard]] bool was_replaced() const { return !fd_.is_at(path_); }

  /// Fills `out`, or throws if the file ends first.
  void read(std::uint64_t offset, std::span<char> out) const;
  /// Up to `length` bytes.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t length) const;
  void stream(const Sink& sink, std::uint64_t offset = 0, std::uint64_t length = UINT64_MAX) const;

 private:
  fs::path path_;
  Descriptor fd_;
  std::uint64_t size_ = 0;
};

/// A whole file or pipe of at most `limit` bytes.
std::string read_file(const fs::path& path, std::size_t limit);

}  // namespace imf
