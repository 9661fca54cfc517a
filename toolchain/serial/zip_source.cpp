#include "serial/zip_source.hpp"

#include <algorithm>

namespace imf {

zip_int64_t FileSource::handle(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT: {
      auto* status = static_cast<zip_stat_t*>(data);
      status->size = file_.size();
      status->valid |= ZIP_STAT_SIZE;
      return sizeof(zip_stat_t);
    }
    case ZIP_SOURCE_READ: {
      const std::uint64_t count = std::min(length, file_.size() - position_);
      file_.read(position_, {static_cast<char*>(data), count});
      position_ += count;
      return static_cast<zip_int64_t>(count);
    }
    case ZIP_SOURCE_SEEK: {
      const zip_int64_t offset =
          zip_source_seek_compute_offset(position_, file_.size(), data, length, error());
      if (offset < 0) return -1;
      position_ = offset;
      return 0;
    }
    case ZIP_SOURCE_TELL:
      return static_cast<zip_int64_t>(position_);
    default:
      return 0;
  }
}

}  // namespace imf
