#include "base/system_error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "imf/common.hpp"

namespace imf {

void fail_system(const std::string& where, std::string_view action, int error) {
  if (where.empty()) throw InputError("a path is empty; give the name of a file or a folder");
  const std::string cause =
      fmt::format("cannot {}: {}", action, std::generic_category().message(error));
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ELOOP:
    case ENAMETOOLONG:
      throw InputError(where, cause + "; check the path");
    case EACCES:
    case EPERM:
    case EROFS:
      throw InputError(where, cause + "; check its permissions");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      throw IoError(where, cause + "; free some space and run again");
    default:
      throw IoError(where, cause);
  }
}

}  // namespace imf
