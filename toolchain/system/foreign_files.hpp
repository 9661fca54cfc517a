// Files that people hold data in, but that are not text, and so are neither read nor written.
#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace imf {

/// Throws InputError, saying how to convert the file, if it starts like one of those formats.
void refuse_foreign_content(std::string_view start, const std::string& name);
/// Throws UsageError for a name under which other programs would take text for a damaged file.
void refuse_foreign_name(const fs::path& path);

}  // namespace imf
