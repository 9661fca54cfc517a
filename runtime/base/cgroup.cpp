#include "base/cgroup.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>
#include "imf/common.hpp"

namespace imf {
namespace {

// iostreams could parse these files too, but would add 300 kB of locales to the runtime.
std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size(); start += parts.back().size() + 1)
    parts.emplace_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

/// Empty if it cannot be read.
std::string system_file(const fs::path& path) try {
  constexpr std::size_t kMostBytes = 64 << 20;
  return read_file(path, kMostBytes);
} catch (const Error&) {
  return "";
}

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// A line of this file is ID:CONTROLLERS:PATH, and that of v2 has no controllers.
std::optional<fs::path> own_group(const fs::path& process, bool is_v2) {
  for (const std::string& line : split_at(system_file(process / "cgroup"), '\n')) {
    const std::size_t start = line.find(':') + 1, end = line.find(':', start);
    if (end == std::string::npos) continue;
    const std::string controllers = line.substr(start, end - start);
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) return line.substr(end + 1);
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
  const std::string numbers = is_v2 ? system_file(group / "cpu.max")
                                    : system_file(group / "cpu.cfs_quota_us") + " " +
                                          system_file(group / "cpu.cfs_period_us");
  char* rest = nullptr;
  const std::int64_t quota = std::strtoll(numbers.c_str(), &rest, 10);
  const std::int64_t period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, INT_MAX));
}

}  // namespace

int cpu_quota(const fs::path& process) {
  int least = INT_MAX;
  for (const std::string& line : split_at(system_file(process / "mountinfo"), '\n')) {
    // Any number of optional fields stand between the first six and a dash.
    const std::vector<std::string> fields = split_at(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    const std::string &root = fields[3], &mount_point = fields[4], &type = dash[1],
                      &options = dash[3];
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
