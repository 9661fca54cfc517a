#include "system/partial_file.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace imf {

PartialFile::PartialFile(const fs::path& path)
    : name_(path), fd_(path, O_WRONLY | O_CREAT), size_(::lseek(fd_.get(), 0, SEEK_END)) {}

void PartialFile::append(std::string_view bytes) {
  fd_.write_at(size_, bytes, name_);
  size_ += bytes.size();
}

void PartialFile::clear() {
  fd_.resize(0, name_);
  size_ = 0;
}

}  // namespace imf
