#include "base/cgroup.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace imf {
namespace {

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// A line of this file is ID:CONTROLLERS:PATH, and that of v2 has no controllers.
std::optional<fs::path> own_group(const fs::path& process, bool is_v2) {
  std::ifstream file(process / "cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

/// mountinfo writes white space and backslashes as three octal digits.
fs::path mount_path(std::string field) {
  for (std::size_t at = 0;
       (at = field.find('\\', at)) != std::string::npos && at + 3 < field.size(); ++at) {
    int code = 0;
    for (const char digit : field.substr(at + 1, 3)) code = 8 * code + (digit - '0');
    field.replace(at, 4, 1, static_cast<char>(code));
  }
  return field;
}

/// A group without a quota has "max" in v2, and -1 in v1.
int quota_of_group(const fs::path& group, bool is_v2) {
  std::int64_t quota = 0, period = 0;
  if (is_v2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, INT_MAX));
}

}  // namespace

int cpu_quota(const fs::path& process) {
  int least = INT_MAX;
  std::ifstream mounts(process / "mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string other, root, mount_point, type, options;
    fields >> other >> other >> other >> root >> mount_point;
    while (fields && other != "-") fields >> other;
    fields >> type >> other >> options;
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && (type != "cgroup" || !lists_cpu(options))) continue;
    const std::optional<fs::path> own = own_group(process, is_v2);
    if (!own) continue;
    // A container often has only its own part of the tree mounted.
    const fs::path below = own->lexically_relative(mount_path(root));
    if (below.empty() || *below.begin() == "..") continue;
    fs::path group = mount_path(mount_point);
    least = std::min(least, quota_of_group(group, is_v2));
    for (const fs::path& name : below)
      least = std::min(least, quota_of_group(group /= name, is_v2));
  }
  return least;
}

}  // namespace imf
