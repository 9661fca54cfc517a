#include "os/system_error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "imf/common.hpp"

namespace imf {

void fail_system(const std::string& where, std::string_view action, int error) {
  const std::string message =
      fmt::format("{}: cannot {}: {}", where, action, std::generic_category().message(error));
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ELOOP:
    case ENAMETOOLONG:
      throw InputError(message + "; check the path");
    case EACCES:
    case EPERM:
    case EROFS:
      throw InputError(message + "; check its permissions");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      throw IoError(message + "; free some space and run again");
    default:
      throw IoError(message);
  }
}

}  // namespace imf
