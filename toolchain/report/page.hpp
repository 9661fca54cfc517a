// What the reports have in common. Each is one page, with no scripts and no links out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/atomic_file.hpp"

namespace imf {

/// Empty for an empty path. It is opened first, so that a bad path shows before the long work.
std::optional<AtomicFile> open_report(const fs::path& path);

/// Up to and with <body>.
std::string page_start(std::string_view title);
/// List items for one model, whose name is HTML already.
std::string message_items(const std::string& name, const std::vector<std::string>& failures,
                          const std::vector<std::string>& warnings);
/// A table row of a label, and then of users' texts that are HTML already.
std::string text_row(std::string_view label, const std::vector<std::string>& texts);

}  // namespace imf
