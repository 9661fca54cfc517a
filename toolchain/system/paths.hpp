// Names and folders. Unlike std::filesystem's, these functions throw only the library's errors.
#pragma once

#include <vector>
#include "base/file.hpp"

namespace imf {

bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

fs::path absolute_path(const fs::path& path);
/// Absolute, and with the links in it followed as far as it exists.
fs::path real_path(const fs::path& path);
/// $XDG_CACHE_HOME, or ~/.cache.
fs::path user_cache_folder();

/// The entries are sorted.
std::vector<fs::path> list_folder(const fs::path& folder);
void make_folder(const fs::path& path);
/// A file that is absent already is no error.
void remove_file(const fs::path& path);
void rename_file(const fs::path& from, const fs::path& to);

}  // namespace imf
