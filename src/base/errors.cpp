#include "base/errors.hpp"

#include <cerrno>
#include <system_error>

#include "base/text.hpp"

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

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown;
  for (const char32_t point : code_points(text.substr(0, longest))) {
    const bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    shown += is_control ? fmt::format("\\u{:04x}", static_cast<int>(point)) : to_utf8({&point, 1});
  }
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace imf
