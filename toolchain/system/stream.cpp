#include "system/stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <optional>

#include "base/system_error.hpp"

namespace imf {
namespace {

struct Identity {
  dev_t device;
  ino_t inode;
  mode_t mode;
  bool operator==(const Identity&) const = default;
};

/// `dash` is the descriptor that "-" stands for.
std::optional<Identity> identify(const fs::path& path, int dash) {
  struct stat status{};
  if ((path == "-" ? ::fstat(dash, &status) : ::stat(path.c_str(), &status)) != 0)
    return std::nullopt;
  return Identity{status.st_dev, status.st_ino, status.st_mode};
}

/// Returns standard output or error if the path leads to the same file, and otherwise -1.
int standard_descriptor(const fs::path& path) {
  const std::optional<Identity> named = identify(path, STDOUT_FILENO);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (named && named == identify("-", fd)) return fd;
  }
  return -1;
}

// Neither opening nor writing blocks, so that a wait for the reader can be cancelled.
Descriptor open_stream(const fs::path& path, const Tick& tick) {
  if (const int fd = standard_descriptor(path); fd >= 0) return Descriptor(::dup(fd));
  while (true) {
    Descriptor fd(::open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
    if (fd.get() >= 0) return fd;
    if (std::error_code ignored; errno != ENXIO || !fs::is_fifo(path, ignored))
      fail_system(path, "open it", errno);
    ::poll(nullptr, 0, kTickMilliseconds);
    tick();
  }
}

void write_stream(const Descriptor& fd, std::string_view bytes, const fs::path& name,
                  const Tick& tick) {
  for (pollfd room{.fd = fd.get(), .events = POLLOUT, .revents = 0}; !bytes.empty(); tick()) {
    if (::poll(&room, 1, kTickMilliseconds) <= 0) continue;
    const ssize_t count =
        ::write(fd.get(), bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail_system(name, "write it", errno);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

bool has_input(const Descriptor& fd, int milliseconds) {
  pollfd input{.fd = fd.get(), .events = POLLIN, .revents = 0};
  return ::poll(&input, 1, milliseconds) > 0;
}

}  // namespace

bool is_stream(const fs::path& path) {
  const std::optional<Identity> named = identify(path, STDOUT_FILENO);
  const bool is_descriptor =
      path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
  return path == "-" || is_descriptor || standard_descriptor(path) >= 0 ||
         (named && (S_ISFIFO(named->mode) || S_ISCHR(named->mode)));
}

bool would_overwrite(const fs::path& output, const fs::path& input) {
  const std::optional<Identity> written = identify(output, STDOUT_FILENO);
  return written && S_ISREG(written->mode) && identify(input, STDIN_FILENO) == written;
}

void append_to_stream(const fs::path& path, const InputFile& contents, const Tick& tick) {
  const Descriptor stream = open_stream(path, tick);
  contents.stream([&](std::string_view piece) { write_stream(stream, piece, path, tick); });
}

InputStream::InputStream(const fs::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      fd_(path == "-" ? Descriptor(::dup(STDIN_FILENO)) : Descriptor(path, O_RDONLY)) {}

bool InputStream::is_ready() const { return has_input(fd_, 0); }

void InputStream::wait(const Tick& tick) const {
  while (!has_input(fd_, kTickMilliseconds)) tick();
}

std::string InputStream::read() { return fd_.read_some(name_); }

}  // namespace imf
