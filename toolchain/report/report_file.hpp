// A report's file, which never shows the verdict of an earlier run.
#pragma once

#include <functional>
#include <optional>

#include "imf/report.hpp"
#include "system/atomic_file.hpp"

namespace imf {

/// Returns nothing for an empty path. Call it first, so that a bad path shows before the long work.
std::optional<AtomicFile> open_report(const fs::path& path);

/// Runs the work that is to write the report at `path`, which may be empty. Until then an earlier
/// report there says that it is unfinished, and if the work throws, the report says why.
void with_report_of_failure(const fs::path& path, const Invocation& invocation,
                            const std::function<void()>& work);

}  // namespace imf
