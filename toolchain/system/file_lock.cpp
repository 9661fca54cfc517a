#include "system/file_lock.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <cerrno>
#include "system/paths.hpp"

namespace imf {

FileLock::FileLock(const fs::path& path, const Tick& tick, Mode mode) {
  const int operation = mode == Mode::shared ? LOCK_SH : LOCK_EX;
  // The last holder may have removed the file, and a lock on a removed file excludes nobody.
  do {
    make_folder(path.parent_path());
    fd_ = Descriptor(path, O_RDWR | O_CREAT);
    while (::flock(fd_.get(), operation | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ::poll(nullptr, 0, kTickMilliseconds);
      tick();
    }
  } while (!fd_.is_at(path));
}

}  // namespace imf
