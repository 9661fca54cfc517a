#include "base/output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <optional>

#include "base/text.hpp"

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

/// Standard output or error, if the path leads to where it goes; else -1.
int standard_descriptor(const fs::path& path) {
  const std::optional<Identity> named = identify(path, STDOUT_FILENO);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (named && named == identify("-", fd)) return fd;
  }
  return -1;
}

fs::path scratch_path() { return fs::path(setting({"TMPDIR"}, "/tmp")) / "imf-output"; }

// Neither here nor in writing does it block, so that a wait for the reader can be cancelled.
Descriptor open_stream(const fs::path& path, Meter& meter) {
  if (const int fd = standard_descriptor(path); fd >= 0) return Descriptor(::dup(fd));
  while (true) {
    Descriptor fd(::open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
    if (fd.get() >= 0) return fd;
    if (std::error_code ignored; errno != ENXIO || !fs::is_fifo(path, ignored))
      fail_system(path, "open it", errno);
    meter.sleep(std::chrono::milliseconds(50));
  }
}

void write_stream(const Descriptor& fd, std::string_view bytes, const fs::path& name,
                  Meter& meter) {
  for (pollfd room{.fd = fd.get(), .events = POLLOUT, .revents = 0}; !bytes.empty(); meter.tick()) {
    if (::poll(&room, 1, 50) <= 0) continue;
    const ssize_t count =
        ::write(fd.get(), bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail_system(name, "write it", errno);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace

bool is_stream(const fs::path& path) {
  const std::optional<Identity> named = identify(path, STDOUT_FILENO);
  const bool is_descriptor =
      path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
  return path == "-" || is_descriptor || standard_descriptor(path) >= 0 ||
         (named && (S_ISFIFO(named->mode) || S_ISCHR(named->mode)));
}

void require_no_overwrite(const std::vector<fs::path>& outputs,
                          const std::vector<fs::path>& inputs) {
  for (const fs::path& output : outputs) {
    const std::optional<Identity> written = identify(output, STDOUT_FILENO);
    if (!written || !S_ISREG(written->mode)) continue;
    for (const fs::path& input : inputs) {
      if (identify(input, STDIN_FILENO) != written) continue;
      throw UsageError(
          fmt::format("writing {} would overwrite {}, which is an input; choose another name",
                      output == "-" ? "standard output" : output.string(),
                      input == "-" ? "standard input" : input.string()));
    }
  }
}

void require_folder_name(const fs::path& out, std::string_view contents) {
  if (out.empty() || out == "-")
    throw UsageError(fmt::format("name the folder for the {} with --out", contents));
}

OutputFile::OutputFile(fs::path destination)
    : destination_(std::move(destination)),
      file_(is_stream(destination_) ? scratch_path() : destination_) {}

void OutputFile::commit(const Progress& progress) {
  if (file_.destination() == destination_) return file_.commit();
  file_.flush();
  Meter meter(progress, "writing", 0);
  const Descriptor stream = open_stream(destination_, meter);
  InputFile(file_.temporary()).stream([&](std::string_view piece) {
    write_stream(stream, piece, destination_, meter);
  });
}

}  // namespace imf
