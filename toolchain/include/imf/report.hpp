// How the user invoked the program, for the HTML reports to show.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "imf/common.hpp"

namespace imf {

struct Invocation {
  std::string command{};  ///< As the user typed it. A report shows it.
  /// Rewrites the options that a message names between backticks, as the user would write them.
  std::function<std::string(std::string_view message)> spell{};
};

/// Makes an earlier report at this path say that a new run has not finished. Any other file is left
/// alone. Each function that writes a report calls this first, and a program may call it sooner.
IMF_API void retract_report(const std::filesystem::path& path, const Invocation& invocation);

}  // namespace imf
