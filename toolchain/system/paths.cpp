#include "system/paths.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "base/system_error.hpp"

namespace imf {
namespace {

template <typename Work>
auto attempt(const fs::path& path, std::string_view action, const Work& work) {
  try {
    return work();
  } catch (const fs::filesystem_error& error) {
    fail_system(path, action, error.code().value());
  }
}

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path absolute_path(const fs::path& path) {
  return attempt(path, "locate it", [&] { return fs::absolute(path); });
}

fs::path real_path(const fs::path& path) {
  return attempt(path, "locate it", [&] { return fs::weakly_canonical(fs::absolute(path)); });
}

fs::path user_cache_folder() {
  const fs::path named = environment("XDG_CACHE_HOME");
  return named.empty() ? fs::path(environment("HOME")) / ".cache" : named;
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths = attempt(folder, "list the folder", [&] {
    return std::vector<fs::path>(fs::directory_iterator(folder), fs::directory_iterator());
  });
  std::ranges::sort(paths);
  return paths;
}

void make_folder(const fs::path& path) {
  if (!path.empty()) attempt(path, "create the folder", [&] { fs::create_directories(path); });
}

void remove_file(const fs::path& path) {
  attempt(path, "remove it", [&] { fs::remove(path); });
}

void rename_file(const fs::path& from, const fs::path& to) {
  attempt(to, "put it in place", [&] { fs::rename(from, to); });
}

}  // namespace imf
