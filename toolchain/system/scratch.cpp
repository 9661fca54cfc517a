#include "system/scratch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/process.hpp"
#include "base/system_error.hpp"
#include "system/settings.hpp"

namespace imf {

fs::path temporary_folder() { return setting({"TMPDIR"}, "/tmp"); }

ScratchFolder::ScratchFolder() {
  std::string name = temporary_folder() / "imf-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr)
    fail_system(temporary_folder(), "make a folder in it", errno);
  path_ = {new fs::path(name), [](const fs::path* path) {
             std::error_code ignored;
             fs::remove_all(*path, ignored);
             delete path;
           }};
}

Descriptor scratch_file() { return {ScratchFolder().path() / "scratch", O_RDWR | O_CREAT}; }

}  // namespace imf
